#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "headrace/history.h"
#include "metadata/table_context.h"

namespace headrace {

/// Table::RollbackTo states the contract.
Result<RollbackSummary> RollBack(const TableContext& table, const RollbackTarget& target,
                                 const RollbackOptions& options);

/// Moves back the consumers of other engines that have read beyond snapshot `id`, and returns their
/// ids. They would otherwise skip the snapshots that get the discarded ids.
Result<std::vector<std::string>> RewindConsumers(const TableContext& table, int64_t id,
                                                 bool dry_run);

/// Marks Headrace's consumers that have read a discarded snapshot after `id`. They would otherwise
/// notice only for as long as another snapshot has its id.
Status StopConsumersAfter(const TableContext& table, int64_t id);

}  // namespace headrace
