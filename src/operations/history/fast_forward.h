// Java fast-forwards by deleting the table's snapshots and copying the branch's directory over
// them, which loses whatever is committed meanwhile. Here each of the branch's snapshots is
// published as a commit would be, only if the one before it is still the latest.
#pragma once

#include <string_view>

#include "headrace/history.h"
#include "metadata/table_context.h"

namespace headrace {

/// Table::FastForward states the contract.
Result<FastForwardSummary> FastForward(const TableContext& table, std::string_view name,
                                       const FastForwardOptions& options);

}  // namespace headrace
