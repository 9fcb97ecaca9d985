#pragma once

#include <cstdint>
#include <memory>

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include "headrace/error.h"

namespace headrace {

struct ForeignParquetRows {
  std::shared_ptr<arrow::RecordBatchReader> rows;
  int64_t row_count;
  bool has_far_timestamps;
};

/// Streams a user's Parquet file. An INT96 timestamp has nanoseconds, or microseconds if its leaf
/// has a value outside the years 1677 to 2262.
///
/// INT96 does not say whether it is an instant or a wall clock. With `marks_instants`, it gets the
/// zone UTC where the file's writer is known to store instants.
Result<ForeignParquetRows> OpenForeignParquet(
    const std::shared_ptr<arrow::io::RandomAccessFile>& file, bool marks_instants);

}  // namespace headrace
