#pragma once

#include <memory>
#include <string>
#include <vector>

#include "expression/filter.h"
#include "read/file_group.h"
#include "read/split_change.h"
#include "read/table_view.h"

namespace headrace {

/// The content of a split: live files of one bucket, in reading order.
struct BucketFiles {
  Status CheckIsOf(const TableContext& table) const;

  std::string table_path;
  bool is_of_fallback = false;  ///< The files are those of `scan.fallback-branch`.
  List partition;
  int32_t bucket = 0;
  std::vector<FileGroup> groups;
  std::string partition_row;
  std::optional<SplitChange> change = {};  ///< Set if the files make changes, rather than rows.
};

using Splits = std::vector<std::shared_ptr<const BucketFiles>>;

/// The buckets in the order in which they were first written, then those of the fallback branch in
/// partitions that the table lacks. Files that cannot match `filter` are left out.
Result<Splits> PlanSplits(const TableView& view, const std::optional<Filter>& filter);

/// The live files of the view's snapshot, less those in manifests that cannot match `filter`. Files
/// that readers do not see yet are among them.
Result<std::vector<ManifestEntry>> ReadLiveEntriesMatching(const TableView& view,
                                                           const std::optional<Filter>& filter);

/// The splits of just those files, whatever their level, with the deletion vectors among `indexes`.
/// Postponed files must be in the order of their arrival. It does not look at the view's snapshot.
Result<Splits> SplitsOfEntries(const TableView& view, const std::optional<Filter>& filter,
                               const std::vector<ManifestEntry>& entries,
                               std::vector<IndexEntry> indexes);

}  // namespace headrace
