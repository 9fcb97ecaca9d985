#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <arrow/io/type_fwd.h>
#include <arrow/record_batch.h>

#include "format/file_reader.h"
#include "format/parquet/picker.h"

namespace headrace {

class ParquetStream : public arrow::RecordBatchReader {
 public:
  /// How many rows the whole file has.
  virtual int64_t row_count() const = 0;
  /// Another way to read the same columns, for as long as the stream lives. Null if their types do
  /// not allow it.
  virtual std::unique_ptr<ParquetPicker> NewPicker() = 0;
};

/// What becomes of an INT96 timestamp that nanoseconds cannot hold. See int96.h.
enum class FarInt96 : uint8_t { kRefuse, kWrap };

/// Streams the requested columns, or with no request all of them.
Result<std::shared_ptr<ParquetStream>> OpenParquet(
    const std::shared_ptr<arrow::io::RandomAccessFile>& file, std::optional<ReadRequest> request,
    FarInt96 far_int96 = FarInt96::kRefuse);

/// Empty if the file's key-value metadata has no such entry.
Result<std::string> ParquetFooterEntry(const std::shared_ptr<arrow::io::RandomAccessFile>& file,
                                       const std::string& key);

}  // namespace headrace
