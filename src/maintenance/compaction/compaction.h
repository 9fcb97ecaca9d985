// Compaction replaces files with fewer files that give the same rows.
//
// A bucket with a primary key is a log-structured merge tree. Each flush of a writer adds a sorted
// run at level 0, and every read merges all runs, so a commit that leaves too many is followed by a
// compaction. CompactionPolicy picks the runs, bucket_compaction.h rewrites them, and this file
// commits the result as a snapshot of its own. If that loses to another commit, nothing is lost:
// the new files are deleted, and the work is planned again from the latest snapshot.
//
// Some tables ask more of a compaction. One that looks keys up has each commit's new runs merged at
// once with the older rows of their keys, which yields its deletion vectors and its changelog. One
// with `changelog-producer=full-compaction` has its buckets merged whole.
//
// An append table has no runs. Its small files are joined and its deleted rows dropped, and only
// when the caller asks. purge.h removes the last traces of deleted rows from a table of either
// kind.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "headrace/compaction.h"
#include "metadata/bucket_change.h"
#include "read/table_view.h"

namespace headrace {

/// Table::Compact states the contract.
Result<CompactionSummary> CompactTable(const TableContext& table, const CompactOptions& options,
                                       const InterruptCheck& interrupt_check);

/// Once new files are committed as that snapshot, compacts those of their buckets that are due.
/// Fails only if readers need the compaction to get the right rows.
Status CompactAfterCommit(const TableContext& table, const BucketChanges& changes,
                          const Snapshot& snapshot);

/// Makes any compaction that readers wait for, in any bucket: after postponed records are placed,
/// after a rollback, and for a commit that is repeated, since the first may have failed in it.
Status CompactWhatReadersNeed(const TableContext& table, int64_t identifier);

/// Makes an attempt at a compaction, and another each time that it loses to a commit, up to a
/// limit.
Result<CompactionSummary> RepeatWhileItLoses(
    const std::function<Result<CompactionSummary>(bool has_lost)>& attempt);

/// Refuses an index of a keyed table that names data files, and would go out of date with them.
Status CheckIndexesSurviveRewrite(const TableContext& table,
                                  const std::vector<IndexEntry>& indexes);

/// The table's latest snapshot under its latest schema. Under an older schema than its files have,
/// a compaction would drop their new columns.
Result<TableView> LatestViewOf(const TableContext& table);

}  // namespace headrace
