#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include <arrow/util/compression.h>

#include "headrace/schema.h"

namespace headrace {

/// The table options that shape a Parquet file.
struct ParquetSettings {
  static Result<ParquetSettings> Read(const Options& options);

  arrow::Compression::type codec = arrow::Compression::UNCOMPRESSED;
  arrow::util::CodecOptions codec_options;
  int64_t max_frame_bytes = std::numeric_limits<int32_t>::max();  ///< Compressed in one piece.
  std::string suffix;
  int64_t row_group_bytes = 0;
  int64_t page_bytes = 0;
  int64_t max_dictionary_bytes = 0;  ///< 0 if dictionaries are off.
  bool page_checksums = false;
};

}  // namespace headrace
