#include "maintenance/rewrite/stored_bucket.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/ids.h"
#include "index/bucket_deletions.h"

namespace headrace {
namespace {

// Where each data file can have its vector in any index file, only those with a changed vector are
// replaced. So edits of different files seldom conflict.
std::vector<IndexEntry> IndexesToReplace(const StoredBucket& bucket,
                                         const BucketCompaction& rewrite) {
  std::set<std::string_view> touched;
  for (const DataFileMeta& file : rewrite.change.removed) touched.insert(file.file_name);
  for (const auto& [name, rows] : rewrite.vectors) touched.insert(name);
  const auto is_touched = [&](const std::optional<DeletionRange>& range) {
    return range && touched.contains(range->data_file_name);
  };
  std::vector<IndexEntry> indexes = bucket.all.deletion_vectors;
  std::erase_if(indexes, [&](const IndexEntry& index) {
    return !index.deletion_ranges || std::ranges::none_of(*index.deletion_ranges, is_touched);
  });
  const bool has_one_index = rewrite.change.table->options.bucket_mode != BucketMode::kUnaware;
  return has_one_index && !(indexes.empty() && rewrite.vectors.empty())
             ? bucket.all.deletion_vectors
             : indexes;
}

Status WriteVectors(const CompactionContext& context, const StoredBucket& bucket,
                    BucketCompaction& rewrite) {
  ARROW_ASSIGN_OR_RAISE(BucketDeletions deletions,
                        BucketDeletions::Read(context.table(), bucket.bucket.partition,
                                              IndexesToReplace(bucket, rewrite), bucket.all.files));
  for (const DataFileMeta& file : rewrite.change.removed) deletions.Forget(file.file_name);
  for (auto& [name, rows] : std::exchange(rewrite.vectors, {}))
    ARROW_RETURN_NOT_OK(deletions.Set(name, std::move(rows)));
  FileNamer namer(context.table().environment.new_uuid());
  ARROW_ASSIGN_OR_RAISE(
      std::optional<WrittenFile> index,
      deletions.Write(namer.Next("index-"), context.policy.has_64_bit_vectors, rewrite.change));
  if (index) rewrite.files.push_back(std::move(*index));
  return Status::OK();
}

}  // namespace

StoredGroup StoredGroup::Only(size_t file) const {
  return {{.row_count = group.row_count,
           .first_row_id = group.first_row_id,
           .files = {group.files[file]}},
          {entries[file]}};
}

Result<std::vector<StoredBucket>> StoredBucketsOf(const TableView& view,
                                                  const std::optional<Filter>& filter,
                                                  const std::vector<ManifestEntry>& entries,
                                                  const std::vector<IndexEntry>& indexes) {
  std::map<BucketKey, BucketState> states;
  for (const ManifestEntry& entry : entries)
    states[{entry.partition_row, entry.bucket}].files.push_back(&entry);
  for (const IndexEntry& index : indexes) {
    if (index.type == kDeletionVectorIndex)
      states[{index.partition_row, index.bucket}].deletion_vectors.push_back(index);
  }
  ARROW_ASSIGN_OR_RAISE(const Splits splits, SplitsOfEntries(view, filter, entries, indexes));
  std::vector<StoredBucket> buckets;
  for (const auto& split : splits) {
    StoredBucket& bucket = buckets.emplace_back(
        StoredBucket{.bucket = {split->partition, split->partition_row, split->bucket},
                     .all = std::move(states[{split->partition_row, split->bucket}])});
    bucket.bucket.total_buckets = bucket.all.files[0]->total_buckets;
    std::unordered_map<std::string_view, const ManifestEntry*> by_name;
    for (const ManifestEntry* entry : bucket.all.files) by_name[entry->file.file_name] = entry;
    for (const FileGroup& group : split->groups) {
      EntryViews& of_group = bucket.groups.emplace_back(StoredGroup{group, {}}).entries;
      // A postponed partition is one group, with files of several buckets. None rewrites those.
      if (group.bucket_count > 0) continue;
      for (const FileGroup::File& file : group.files)
        of_group.push_back(by_name.at(FileNameOf(file.path)));
    }
  }
  return buckets;
}

Run SequenceNumbersOf(const EntryViews& entries) {
  Run numbers = {entries[0]->file.min_sequence_number, 0};
  for (const ManifestEntry* entry : entries) {
    numbers.begin = std::min(numbers.begin, entry->file.min_sequence_number);
    numbers.end = std::max(numbers.end, entry->file.max_sequence_number + 1);
  }
  return numbers;
}

void TakeNumbersOf(const EntryViews& replaced, std::span<DataFileMeta> files) {
  const Run numbers = SequenceNumbersOf(replaced);
  for (DataFileMeta& file : files) {
    file.min_sequence_number = numbers.begin;
    file.max_sequence_number = numbers.end - 1;
    file.file_source = kCompactedFileSource;
  }
}

Result<BucketCompaction> JoinRewrites(const CompactionContext& context, const StoredBucket& bucket,
                                      std::vector<BucketCompaction> rewrites) {
  BucketCompaction whole = {
      {context.view.table, SnapshotRef::Of(context.view.snapshot), bucket.bucket}};
  const auto append = [](auto& all, auto& more) {
    std::ranges::move(more, std::back_inserter(all));
  };
  for (BucketCompaction& part : rewrites) {
    append(whole.change.added, part.change.added);
    append(whole.change.removed, part.change.removed);
    append(whole.change.changelog, part.change.changelog);
    append(whole.change.read_files, part.change.read_files);
    append(whole.files, part.files);
    whole.vectors.merge(part.vectors);
  }
  ARROW_RETURN_NOT_OK(WriteVectors(context, bucket, whole));
  return whole;
}

}  // namespace headrace
