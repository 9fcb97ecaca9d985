#include "format/parquet/settings.h"

#include <algorithm>
#include <string_view>

#include "types/options.h"

namespace headrace {

Result<ParquetSettings> ParquetSettings::Read(const Options& options) {
  using arrow::Compression;
  struct Codec {
    Compression::type type;
    std::string_view suffix;
  };
  constexpr int64_t kMaxOptionBytes = int64_t{1} << 30;

  OptionReader reader(options);
  ParquetSettings settings;
  const auto codec = reader.Choice<Codec>(reader.Either("parquet.compression", "file.compression"),
                                          {{"zstd", {Compression::ZSTD, ".zst"}},
                                           {"snappy", {Compression::SNAPPY, ".snappy"}},
                                           {"gzip", {Compression::GZIP, ".gz"}},
                                           {"lz4", {Compression::LZ4_HADOOP, ".lz4"}},
                                           {"none", {Compression::UNCOMPRESSED, ""}},
                                           {"uncompressed", {Compression::UNCOMPRESSED, ""}}});
  settings.codec = codec.type;
  const int64_t zstd_level = reader.Integer(
      reader.Either("parquet.compression.codec.zstd.level", "file.compression.zstd-level"), -7, 22);
  if (codec.type == Compression::ZSTD) {
    settings.codec_options.compression_level = static_cast<int>(zstd_level);
  }
  settings.suffix =
      std::string(reader.Flag("file.suffix.include.compression") ? codec.suffix : "") + ".parquet";

  settings.row_group_bytes = reader.IsSet("file.block-size")
                                 ? reader.SizeBytes("file.block-size")
                                 : reader.Integer("parquet.block.size", 1, OptionReader::kMaxLong);
  settings.page_bytes = reader.Integer("parquet.page.size", 1, kMaxOptionBytes);
  if (reader.Flag("parquet.enable.dictionary")) {
    settings.max_dictionary_bytes =
        reader.Integer("parquet.dictionary.page.size", 1, kMaxOptionBytes);
  }
  if (codec.type == Compression::LZ4_HADOOP) {
    // Java decompresses a frame in buffers of 256 KiB, and libparquet makes a dictionary one frame.
    settings.max_frame_bytes = int64_t{250} << 10;
    settings.max_dictionary_bytes =
        std::min(settings.max_dictionary_bytes, settings.max_frame_bytes);
  }
  settings.page_checksums = reader.Flag("parquet.page.write-checksum.enabled");
  ARROW_RETURN_NOT_OK(reader.status());
  return settings;
}

}  // namespace headrace
