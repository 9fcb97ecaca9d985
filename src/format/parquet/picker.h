#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/record_batch.h>

#include "base/worker_pool.h"
#include "columns/conform.h"

namespace parquet {
class ParquetFileReader;
}  // namespace parquet

namespace headrace {

/// Reads single rows of a Parquet file, going forwards. It still decompresses the pages that lie
/// between them, but it builds no arrays of the rows that it passes.
class ParquetPicker {
 public:
  /// `schema` has the types that Arrow gives those leaves of `file`, which must outlive the picker.
  /// Returns null if one of them is nested, or of a rare type.
  static std::unique_ptr<ParquetPicker> Make(parquet::ParquetFileReader& file,
                                             const std::vector<int>& leaves,
                                             std::shared_ptr<arrow::Schema> schema);
  ParquetPicker(const ParquetPicker&) = delete;
  ParquetPicker& operator=(const ParquetPicker&) = delete;
  ~ParquetPicker();

  /// The positions must rise, also from one call to the next.
  Result<BatchPtr> Pick(std::span<const int64_t> positions, WorkerPool& pool);

  class Column;

 private:
  explicit ParquetPicker(std::shared_ptr<arrow::Schema> schema);

  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::unique_ptr<Column>> columns_;
};

}  // namespace headrace
