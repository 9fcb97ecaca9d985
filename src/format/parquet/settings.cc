#include "format/parquet/settings.h"

#include <algorithm>

namespace headrace {

ParquetSettings ParquetSettings::Of(const DataFileOptions& options) {
  ParquetSettings settings{options.parquet, options.suffix};
  switch (options.compression.codec) {
    case Codec::kNone:
      break;
    case Codec::kDeflate:
      settings.codec = arrow::Compression::GZIP;
      break;
    case Codec::kSnappy:
      settings.codec = arrow::Compression::SNAPPY;
      break;
    case Codec::kZstd:
      settings.codec = arrow::Compression::ZSTD;
      settings.zstd_level = options.compression.zstd_level;
      break;
    case Codec::kLz4:
      settings.codec = arrow::Compression::LZ4_HADOOP;
      // Java decompresses a frame in buffers of 256 KiB. A dictionary is kept to one frame.
      settings.max_frame_bytes = int64_t{250} << 10;
      settings.max_dictionary_bytes =
          std::min(settings.max_dictionary_bytes, settings.max_frame_bytes);
      break;
  }
  return settings;
}

}  // namespace headrace
