// Users' files in the formats that store their types.
#pragma once

#include <memory>
#include <string_view>

#include <arrow/io/type_fwd.h>

#include "ingest/input_reader.h"

namespace headrace {

/// `format` is "parquet", "orc", "avro" or "arrow".
Result<std::unique_ptr<InputReader>> OpenStoredFile(
    std::string_view format, const std::shared_ptr<arrow::io::RandomAccessFile>& file,
    const LoadOptions& options);

Result<std::unique_ptr<InputReader>> OpenArrowStream(
    const std::shared_ptr<arrow::io::InputStream>& stream, const LoadOptions& options);

}  // namespace headrace
