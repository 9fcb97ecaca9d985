#include "read/keyed_groups.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "encoding/binary_row.h"

namespace headrace {
namespace {

// Adds the files to `group`, numbering their sorted runs from 0.
void AddRuns(const Section& section, const std::string& directory, FileGroup& group) {
  for (size_t run = 0; run < section.size(); ++run) {
    for (const ManifestEntry* entry : section[run]) {
      FileGroup::File& file = group.files.emplace_back(FileGroup::File::Of(entry->file, directory));
      file.run = run;
      file.bucket = entry->bucket;
      group.row_count += entry->file.row_count;
    }
  }
}

}  // namespace

FileGroup GroupOfSection(const Section& section, const std::string& directory) {
  FileGroup group;
  AddRuns(section, directory, group);
  return group;
}

Result<FileGroup> GroupOfPostponedPartition(const TableContext& table, const MergeRules& rules,
                                            const List& partition, const EntryViews& files) {
  std::map<int32_t, EntryViews> buckets;
  for (const ManifestEntry* entry : files) buckets[entry->bucket].push_back(entry);
  FileGroup group = {.bucket_count = 1};
  for (const auto& [bucket, entries] : buckets) {
    const std::string directory = table.BucketDirectory(partition, bucket);
    if (bucket == kPostponedBucket) {
      AddRuns({entries}, directory, group);
      continue;
    }
    group.bucket_count = std::max(entries[0]->total_buckets, 1);
    // Sections come in the order of their keys, so the runs of the next one can continue theirs.
    ARROW_ASSIGN_OR_RAISE(const auto sections, SectionsOf(entries, rules.key.fields));
    for (const Section& section : sections) AddRuns(section, directory, group);
  }
  return group;
}

void JoinPostponedPartitions(std::vector<EntryViews>& buckets) {
  std::map<std::string_view, EntryViews*> partitions;
  for (EntryViews& bucket : buckets) {
    if (IsPostponed(bucket[0])) partitions[bucket[0]->partition_row] = &bucket;
  }
  for (EntryViews& bucket : buckets) {
    const auto found = partitions.find(bucket[0]->partition_row);
    if (found != partitions.end() && found->second != &bucket)
      std::ranges::copy(std::exchange(bucket, {}), std::back_inserter(*found->second));
  }
  std::erase_if(buckets, [](const EntryViews& bucket) { return bucket.empty(); });
}

Status ForEachMergeGroup(const TableContext& table, const MergeRules& rules,
                         const std::vector<ManifestEntry>& files, const MergeGroupSink& sink) {
  std::vector<EntryViews> buckets = GroupByBucket(files);
  JoinPostponedPartitions(buckets);
  for (const EntryViews& entries : buckets) {
    const ManifestEntry& first = *entries[0];
    const BucketKey bucket = {first.partition_row, first.bucket};
    ARROW_ASSIGN_OR_RAISE(const List partition,
                          DeserializeRow(table.partitions.key().fields, first.partition_row));
    if (IsPostponed(&first)) {
      ARROW_ASSIGN_OR_RAISE(FileGroup group,
                            GroupOfPostponedPartition(table, rules, partition, entries));
      ARROW_RETURN_NOT_OK(sink(bucket, partition, group));
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const auto sections, SectionsOf(entries, rules.key.fields));
    for (const Section& section : sections) {
      FileGroup group = GroupOfSection(section, table.BucketDirectory(partition, first.bucket));
      ARROW_RETURN_NOT_OK(sink(bucket, partition, group));
    }
  }
  return Status::OK();
}

}  // namespace headrace
