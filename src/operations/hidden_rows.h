#pragma once

#include <cstdint>

#include "metadata/bucket_change.h"

namespace headrace {

/// How many of the records that a change adds show only once another job has compacted them.
int64_t CountHiddenRecords(const BucketChange& change);

/// Table::CountHiddenRows states the contract.
Result<int64_t> CountHiddenRecords(const TableContext& table);

}  // namespace headrace
