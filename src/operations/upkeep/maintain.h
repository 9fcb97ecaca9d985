#pragma once

#include "headrace/maintenance.h"
#include "metadata/table_context.h"

namespace headrace {

/// Table::Maintain states the contract.
Result<MaintenanceSummary> Maintain(const TableContext& table, const MaintainOptions& options);

/// Makes the automatic tags and, if the table's options say so, maintains it. It is called once a
/// caller's commit has published `snapshot`, and has been compacted. That commit stands whatever
/// happens here, so failures are only logged.
void TendAfterCommit(const TableContext& table, const Snapshot& snapshot);

}  // namespace headrace
