// Plans the splits that tell how a table has changed.
//
// A change is either stored or worked out. Stored changes are the records in the new files or the
// changelog of a keyed table. All others come from comparing two states of the table, bucket by
// bucket, leaving out the groups of files that both states have. SplitChange lists the ways to
// compare.
//
// A row that moves is a `-D` in one bucket and a `+I` in another. Whoever applies them by key must
// get the `-D` first, so a plan has its removals before its additions.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "read/scan.h"
#include "read/split_change.h"

namespace headrace {

/// The files that make up one state of a table. By default it is the empty table.
struct TableFiles {
  /// The files of `snapshot`, if there is one, from `min_level` up. Postponed files are left out,
  /// as they are for readers.
  static Result<TableFiles> Of(const TableContext& table,
                               const std::optional<SnapshotFile>& snapshot, int32_t min_level = 0);
  /// As Of, for the table before `snapshot`. That must only have added files.
  static Result<TableFiles> Before(const TableContext& table, const SnapshotFile& snapshot,
                                   int32_t min_level = 0);

  std::vector<ManifestEntry> entries = {};
  std::vector<IndexEntry> indexes = {};
};

/// Refuses files from under that schema if the view's own would merge them into other rows.
Status CheckMergesAlike(const TableView& view, int64_t schema_id);

/// The entries of a snapshot's changelog.
Result<std::vector<ManifestEntry>> ReadChangelogEntries(const TableContext& table,
                                                        const SnapshotFile& snapshot);

/// The records in those files of a keyed table, unmerged. In each bucket they keep the order of
/// `entries`. Partitions that cannot match `filter` are left out, here and below.
Result<Splits> PlanRecords(const TableView& view, const std::optional<Filter>& filter,
                           const std::vector<ManifestEntry>& entries);

/// The changes of those `kinds` that make the rows of `after` out of the rows of `before`.
Result<Splits> PlanDifference(const TableView& view, const std::optional<Filter>& filter,
                              TableFiles before, TableFiles after, RowKindSet kinds = {});

}  // namespace headrace
