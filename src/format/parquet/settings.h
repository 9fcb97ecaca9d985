#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include <arrow/util/compression.h>

#include "options/data_file_options.h"

namespace headrace {

/// The options of a Parquet file, in libparquet's terms and within what Java can read.
struct ParquetSettings : ParquetOptions {
  static ParquetSettings Of(const DataFileOptions& options);

  std::string suffix;
  arrow::Compression::type codec = arrow::Compression::UNCOMPRESSED;
  int zstd_level = 0;
  /// The most that is compressed in one piece.
  int64_t max_frame_bytes = std::numeric_limits<int32_t>::max();
};

}  // namespace headrace
