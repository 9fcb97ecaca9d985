// What planning may leave out. Each test says false only if no row there can pass the filter, and
// goes by metadata alone: partition values, bucket numbers, statistics, and the indexes that are
// embedded in manifests.
#pragma once

#include <optional>
#include <vector>

#include "expression/filter.h"
#include "merge/merge_rules.h"
#include "metadata/manifest.h"
#include "read/bucket_filter.h"
#include "read/file_group.h"
#include "read/table_view.h"

namespace headrace {

bool PartitionMayMatch(const TableView& view, const std::optional<Filter>& filter,
                       const List& partition);

/// Judges the manifests and files of one view. Without a filter, all of them may match.
class Pruner {
 public:
  /// All three must outlive this.
  Pruner(const TableView& view, const std::optional<Filter>& filter, StoredSchemas& stored_schemas);

  bool MayMatch(const List& partition) const;
  /// By the bounds of the manifest's partitions.
  bool MayMatch(const ManifestFileMeta& manifest) const;
  /// For files whose records are rows as they stand. `entries` are those of the group's files.
  Result<bool> MayMatch(const List& partition, const FileGroup& group, const EntryViews& entries);

  Status LeaveOutOtherBuckets(std::vector<ManifestFileMeta>& manifests);
  Status LeaveOutOtherBuckets(EntryViews& entries);

  /// For a table with a primary key, before any call of MayHaveKeys. `rules` must outlive this.
  void SetMergeRules(const MergeRules& rules);
  /// By the first and last key, which are exact where statistics may be cut short or missing.
  bool MayHaveKeysBetweenEnds(const DataFileMeta& file) const;
  /// As MayMatch, but only by the columns that are the same in all records of a key. `group` is the
  /// file of `entry` alone.
  Result<bool> MayHaveKeys(const List& partition, const FileGroup& group,
                           const ManifestEntry& entry);

 private:
  Result<bool> MayMatchStatistics(const List& partition, const FileGroup& group,
                                  const EntryViews& entries, bool by_key_alone);
  Result<bool> MayMatchEmbeddedIndexes(const FileGroup& group, const Filter& filter);

  const TableView* view_;
  const Filter* filter_;  // Null if there is none.
  StoredSchemas* stored_schemas_;
  std::optional<BucketFilter> bucket_filter_;  // Set if there is a filter.
  const MergeRules* rules_ = nullptr;
  std::optional<Filter> key_filter_;  // What the filter asks of the primary key, if anything.
};

}  // namespace headrace
