#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/io/type_fwd.h>
#include <arrow/record_batch.h>

#include "headrace/error.h"

namespace headrace {

class ParquetStream : public arrow::RecordBatchReader {
 public:
  /// Of the whole file.
  virtual int64_t row_count() const = 0;
};

/// Streams those of the named `columns` that the file has, or all columns if it is null.
Result<std::shared_ptr<ParquetStream>> OpenParquet(
    const std::shared_ptr<arrow::io::RandomAccessFile>& file,
    const std::vector<std::string>* columns);

}  // namespace headrace
