#pragma once

#include <memory>
#include <vector>

#include "headrace/table.h"
#include "metadata/bucket_increment.h"

namespace headrace {

/// Table::Compact states the contract.
Result<CompactionSummary> CompactTable(const TableContext& table,
                                       const InterruptCheck& interrupt_check);

/// Once new files are committed as that snapshot, compacts those of their buckets that are due.
/// Fails only if readers cannot see the rows without it.
Status CompactAfterCommit(const TableContext& table, const IncrementViews& increments,
                          int64_t snapshot_id);

}  // namespace headrace
