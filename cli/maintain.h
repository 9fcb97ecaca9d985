#pragma once

#include <headrace/table.h>

namespace headrace::cli {

Status Maintain(const Table& table, MaintainOptions options, bool as_json);
Status Compact(const Table& table, const CompactOptions& options, bool as_json);
Status Expire(const Table& table, ExpireOptions options, bool as_json);
Status Clean(const Table& table, RemoveOrphanFilesOptions options, bool as_json);

/// Returns whether the table is sound.
Result<bool> Verify(const Table& table, bool as_json);

}  // namespace headrace::cli
