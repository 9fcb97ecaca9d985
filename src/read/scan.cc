#include "read/scan.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "encoding/binary_row.h"
#include "merge/sorted_runs.h"
#include "metadata/manifest_reader.h"
#include "metadata/postponed_order.h"
#include "read/evolution.h"
#include "read/keyed_groups.h"
#include "read/keyed_scan.h"
#include "read/pruner.h"
#include "schema/placement.h"

namespace headrace {
namespace {

// Finds the splits of one branch.
class BranchScan {
 public:
  BranchScan(const TableView& view, const std::optional<Filter>& filter, bool is_of_fallback)
      : view_(&view),
        table_(view.table.get()),
        is_of_fallback_(is_of_fallback),
        evolves_(table_->options.has_data_evolution),
        pruner_(view, filter, stored_schemas_) {}

  Result<std::vector<ManifestEntry>> LiveEntries(bool needs_every_bucket) {
    if (!view_->snapshot) return std::vector<ManifestEntry>();
    ARROW_ASSIGN_OR_RAISE(auto manifests, ReadManifestsOf(*table_, *view_->snapshot));
    if (!needs_every_bucket) ARROW_RETURN_NOT_OK(pruner_.LeaveOutOtherBuckets(manifests));
    const size_t skipped_count = std::erase_if(
        manifests, [&](const ManifestFileMeta& manifest) { return !pruner_.MayMatch(manifest); });
    ARROW_ASSIGN_OR_RAISE(auto entries, ReadEntries(*table_, manifests));
    if (skipped_count > 0) ARROW_RETURN_NOT_OK(LeaveOutOtherPartitions(entries));
    return LiveEntriesAmong(std::move(entries));
  }

  /// Adds the splits of the view's snapshot, as AddSplitsOf does.
  Status AddSplits(std::set<std::string>& seen, Splits& splits) {
    if (!view_->snapshot) return Status::OK();
    const SnapshotFile& snapshot = *view_->snapshot;
    // A file in any bucket of a partition hides that partition of the fallback branch.
    ARROW_ASSIGN_OR_RAISE(auto entries, LiveEntries(options().scan.fallback_branch.has_value()));
    if (table_->has_primary_key()) {
      ARROW_RETURN_NOT_OK(AdoptVectorsOptionOf(snapshot));
      ARROW_RETURN_NOT_OK(LeaveOutUncompacted(snapshot, entries));
    }
    // An append table may have got its first vectors since this handle was opened.
    const bool may_have_vectors = !table_->has_primary_key() || options().has_deletion_vectors;
    ARROW_ASSIGN_OR_RAISE(auto indexes, may_have_vectors ? ReadIndexManifest(*table_, snapshot)
                                                         : std::vector<IndexEntry>());
    return AddSplitsOf(entries, std::move(indexes), seen, splits);
  }

  /// Leaves out the partitions in `seen`, and adds its own to them.
  Status AddSplitsOf(const std::vector<ManifestEntry>& entries, std::vector<IndexEntry> indexes,
                     std::set<std::string>& seen, Splits& splits) {
    if (table_->has_primary_key()) {
      ARROW_ASSIGN_OR_RAISE(rules_, MergeRulesOf(*view_));
      pruner_.SetMergeRules(*rules_);
    }
    deletions_ = DeletionVectorPlaces(std::move(indexes));
    std::vector<EntryViews> buckets = GroupByBucket(entries);
    std::erase_if(
        buckets, [&](const EntryViews& bucket) { return seen.contains(bucket[0]->partition_row); });
    for (EntryViews& bucket : buckets) {
      seen.insert(bucket.front()->partition_row);
      ARROW_RETURN_NOT_OK(pruner_.LeaveOutOtherBuckets(bucket));
    }
    std::erase_if(buckets, [](const EntryViews& bucket) { return bucket.empty(); });
    JoinPostponedPartitions(buckets);
    for (EntryViews& bucket : buckets) {
      ARROW_ASSIGN_OR_RAISE(BucketFiles split, MakeSplit(std::move(bucket)));
      if (!split.groups.empty()) splits.push_back(std::make_shared<BucketFiles>(std::move(split)));
    }
    return Status::OK();
  }

 private:
  const TableOptions& options() const { return other_options_ ? *other_options_ : table_->options; }

  Result<List> PartitionOf(const ManifestEntry& entry) const {
    return Annotate(DeserializeRow(table_->partitions.key().fields, entry.partition_row),
                    Format("{}: the partition of {}", table_->path, entry.file.file_name));
  }

  // A manifest that was skipped may delete files of a partition that the filter rules out, which
  // would then pass for live.
  Status LeaveOutOtherPartitions(std::vector<ManifestEntry>& entries) const {
    std::map<std::string, bool> may_match;
    for (const ManifestEntry& entry : entries) {
      if (may_match.contains(entry.partition_row)) continue;
      ARROW_ASSIGN_OR_RAISE(const List partition, PartitionOf(entry));
      may_match[entry.partition_row] = pruner_.MayMatch(partition);
    }
    std::erase_if(entries,
                  [&](const ManifestEntry& entry) { return !may_match[entry.partition_row]; });
    return Status::OK();
  }

  Result<FileGroup> MakeGroup(const EntryViews& entries, const std::string& directory) {
    int64_t first_row_id = std::numeric_limits<int64_t>::max();
    for (const ManifestEntry* entry : entries)
      first_row_id = std::min(first_row_id, entry->file.first_row_id.value_or(0));
    FileGroup group;
    if (entries[0]->file.first_row_id) group.first_row_id = first_row_id;
    for (const ManifestEntry* entry : entries) {
      const DataFileMeta& meta = entry->file;
      const int64_t begin = meta.first_row_id.value_or(0) - first_row_id;
      FileGroup::File file = FileGroup::File::Of(meta, directory);
      file.rows = {begin, begin + meta.row_count};
      if (evolves_) {
        file.role = RoleOfFile(meta.file_name);
        ARROW_ASSIGN_OR_RAISE(file.field_ids, FieldIdsOf(meta));
      }
      group.row_count = std::max(group.row_count, file.rows.end);
      group.files.push_back(std::move(file));
    }
    for (const FileGroup::File& file : group.files) {
      if (file.role == FileRole::kNormal && file.rows.end - file.rows.begin != group.row_count) {
        return Error(ErrorKind::kCorruptTable,
                     "{}: other files have some of its row ids, but not the same range", file.path);
      }
    }
    return group;
  }

  Result<std::vector<int32_t>> FieldIdsOf(const DataFileMeta& file) {
    ARROW_ASSIGN_OR_RAISE(const auto* stored, stored_schemas_.Of(*table_, file.schema_id));
    const SidecarOptions sidecars = SidecarOptions::Parse(*stored);
    std::vector<int32_t> ids;
    for (const DataField& field : stored->fields) {
      const Placement placement = PlacementOf(field, sidecars);
      const bool is_elsewhere =
          !file.write_columns &&
          (IsInBlobSidecar(placement) ||
           (sidecars.omits_vectors_unlisted && placement == Placement::kVectorFile));
      if (file.Lists(field.name) && !is_elsewhere) ids.push_back(field.id);
    }
    return ids;
  }

  std::vector<EntryViews> Grouped(const EntryViews& entries) const {
    if (evolves_) return GroupByRowIds(entries);
    std::vector<EntryViews> groups;
    for (const ManifestEntry* entry : entries) groups.push_back({entry});
    return groups;
  }

  Result<BucketFiles> MakeSplit(EntryViews entries) {
    // Only fixed buckets have sequence numbers that run on from one commit to the next.
    const ManifestEntry& first = *entries.front();
    if (first.total_buckets > 0) {
      std::ranges::stable_sort(
          entries, {}, [](const ManifestEntry* entry) { return entry->file.min_sequence_number; });
    }
    ARROW_ASSIGN_OR_RAISE(List partition, PartitionOf(first));
    const std::string directory = table_->BucketDirectory(partition, first.bucket);
    BucketFiles split{table_->path, is_of_fallback_,    std::move(partition), first.bucket,
                      {},           first.partition_row};
    if (rules_) {
      ARROW_RETURN_NOT_OK(std::ranges::any_of(entries, IsPostponed)
                              ? AddPostponedPartition(*rules_, entries, split)
                              : AddSections(*rules_, entries, directory, split));
      return split;
    }
    for (const EntryViews& of_group : Grouped(entries)) {
      ARROW_ASSIGN_OR_RAISE(FileGroup group, MakeGroup(of_group, directory));
      ARROW_ASSIGN_OR_RAISE(const bool may_match,
                            pruner_.MayMatch(split.partition, group, of_group));
      if (may_match) AddGroup(std::move(group), split);
    }
    return split;
  }

  // What the levels of a snapshot mean depends on whether its table had deletion vectors then.
  Status AdoptVectorsOptionOf(const SnapshotFile& snapshot) {
    if (snapshot.schema_id == table_->schema.id) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const Schema* schema, stored_schemas_.Of(*table_, snapshot.schema_id));
    const bool had_vectors = TableOptions::Parse(*schema).has_deletion_vectors;
    if (had_vectors != table_->options.has_deletion_vectors)
      other_options_.emplace(table_->options).has_deletion_vectors = had_vectors;
    return Status::OK();
  }

  // As in Java, some rows are not there until a compaction has placed them or looked their keys up.
  Status LeaveOutUncompacted(const SnapshotFile& snapshot, std::vector<ManifestEntry>& entries) {
    std::erase_if(entries, [&](const ManifestEntry& entry) {
      return options().Hides(entry.bucket, entry.file.level);
    });
    return SortPostponedByArrival(*table_, snapshot, entries);
  }

  void AddGroup(FileGroup group, BucketFiles& split) const {
    group.FindDeletionVectors(deletions_, *table_, split.partition);
    split.groups.push_back(std::move(group));
  }

  // The bounds that a manifest has for a postponed file say nothing of its keys.
  Status AddPostponedPartition(const MergeRules& rules, const EntryViews& entries,
                               BucketFiles& split) const {
    if (!pruner_.MayMatch(split.partition)) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(FileGroup group,
                          GroupOfPostponedPartition(*table_, rules, split.partition, entries));
    split.bucket = kPostponedBucket;
    AddGroup(std::move(group), split);
    return Status::OK();
  }

  // A file that is merged with others can be left out only for its keys: without a newer record an
  // older one would show.
  Status AddSections(const MergeRules& rules, const EntryViews& entries,
                     const std::string& directory, BucketFiles& split) {
    const bool has_each_key_once =
        options().has_each_key_once() &&
        std::ranges::all_of(entries, [](const auto* entry) { return entry->file.level > 0; });
    EntryViews kept;
    std::vector<Section> sections;
    for (const ManifestEntry* entry : entries) {
      if (!pruner_.MayHaveKeysBetweenEnds(entry->file)) continue;
      ARROW_ASSIGN_OR_RAISE(
          const bool has_wanted_keys,
          pruner_.MayHaveKeys(split.partition, GroupOfSection({{entry}}, directory), *entry));
      if (has_wanted_keys && has_each_key_once) sections.push_back({{entry}});
      if (has_wanted_keys) kept.push_back(entry);
    }
    ARROW_ASSIGN_OR_RAISE(sections,
                          has_each_key_once ? sections : SectionsOf(kept, rules.key.fields));
    for (const Section& section : sections) {
      FileGroup group = GroupOfSection(section, directory);
      ARROW_ASSIGN_OR_RAISE(const bool is_wanted,
                            group.files.size() > 1
                                ? true
                                : pruner_.MayMatch(split.partition, group, {section[0][0]}));
      if (is_wanted) AddGroup(std::move(group), split);
    }
    return Status::OK();
  }

  const TableView* view_;
  const TableContext* table_;
  bool is_of_fallback_;
  bool evolves_;
  StoredSchemas stored_schemas_;
  Pruner pruner_;

  DeletionVectorPlaces deletions_;
  std::optional<MergeRules> rules_;            // Set if the table has a primary key.
  std::optional<TableOptions> other_options_;  // Set if the handle's do not fit the snapshot.
};

}  // namespace

Status BucketFiles::CheckIsOf(const TableContext& table) const {
  if (table_path == table.path) return Status::OK();
  return Error(ErrorKind::kInvalidArgument, "a split is of {}, not of {}", table_path, table.path);
}

Result<Splits> PlanSplits(const TableView& view, const std::optional<Filter>& filter) {
  ARROW_ASSIGN_OR_RAISE(const auto fallback, view.Fallback());
  std::set<std::string> partitions;
  Splits splits;
  ARROW_RETURN_NOT_OK(
      BranchScan(view, filter, /*is_of_fallback=*/false).AddSplits(partitions, splits));
  if (fallback) {
    ARROW_RETURN_NOT_OK(
        BranchScan(*fallback, filter, /*is_of_fallback=*/true).AddSplits(partitions, splits));
  }
  return splits;
}

Result<std::vector<ManifestEntry>> ReadLiveEntriesMatching(const TableView& view,
                                                           const std::optional<Filter>& filter) {
  return BranchScan(view, filter, /*is_of_fallback=*/false)
      .LiveEntries(/*needs_every_bucket=*/true);
}

Result<Splits> SplitsOfEntries(const TableView& view, const std::optional<Filter>& filter,
                               const std::vector<ManifestEntry>& entries,
                               std::vector<IndexEntry> indexes) {
  std::set<std::string> partitions;
  Splits splits;
  ARROW_RETURN_NOT_OK(BranchScan(view, filter, /*is_of_fallback=*/false)
                          .AddSplitsOf(entries, std::move(indexes), partitions, splits));
  return splits;
}

}  // namespace headrace
