// The verbs that look after a table. An interrupt or a request to terminate stops each.
#pragma once

#include <headrace/table.h>

namespace headrace::cli {

Status Compact(const Table& table);
Status Expire(const Table& table, ExpireOptions options);
Status Clean(const Table& table, CleanOptions options);

/// Prints each problem, and fails if there is one.
Status Verify(const Table& table);

}  // namespace headrace::cli
