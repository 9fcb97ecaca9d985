// Altering a table stores its next schema and rewrites no file. Old files are read under the new
// schema by the ids of their fields, with a cast where a type has changed. So a change is allowed
// only if every file that the table has still gives the same rows.
#pragma once

#include <vector>

#include "headrace/schema_change.h"
#include "metadata/table_context.h"

namespace headrace {

/// A draft of `table` with checked changes, and without its overrides. The draft's first commit
/// stores them. If they change nothing, the result is `table` itself.
Result<TablePtr> DraftChanges(const TablePtr& table, const std::vector<SchemaChange>& changes);

/// Fails with kInvalidArgument if `snapshot`, which `version` names in `branch`, would give other
/// rows under a later schema. An alter checks only the snapshot that is the latest at the time.
Status CheckSnapshotFits(const TableContext& branch, const SnapshotFile& snapshot,
                         const TableVersion& version, const TableSchema& schema);

/// Table::Alter states the contract.
Result<TablePtr> AlterTable(const TableContext& table, const std::vector<SchemaChange>& changes);

}  // namespace headrace
