// INT96 is the timestamp of Hive, Impala and Spark: a Julian day and the nanoseconds within it.
// Arrow reads it as 64 bits of nanoseconds, which span the years 1677 to 2262, and lets others
// wrap.
#pragma once

#include <memory>
#include <set>

#include <arrow/type_fwd.h>

#include "headrace/error.h"

namespace parquet {
class FileMetaData;
class ParquetFileReader;
class RowGroupReader;
}  // namespace parquet

namespace headrace {

std::set<int> Int96Leaves(const parquet::FileMetaData& file);

/// Fails if a value of that INT96 leaf would wrap.
Status CheckInt96Range(parquet::RowGroupReader& row_group, int leaf);

/// Reads all INT96 leaves, and returns those with a value that would wrap. Fails if microseconds
/// cannot hold every value of such a leaf.
Result<std::set<int>> FindFarInt96Leaves(parquet::ParquetFileReader& file);

/// The true times in microseconds, from what Arrow has read of a leaf that was found to be far.
std::shared_ptr<arrow::ArrayData> UnwrapInt96(const arrow::ArrayData& wrapped);

}  // namespace headrace
