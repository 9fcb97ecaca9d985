#include "format/parquet/page_compressor.h"

#include <libdeflate.h>

#include <arrow/util/compression.h>

#include "base/bytes.h"
#include "base/error.h"
#include "format/zstd.h"

namespace headrace {

Result<PageCompressor::Parts> PageCompressor::Compress(PageHeader& header,
                                                       std::string_view content) {
  ARROW_ASSIGN_OR_RAISE(const std::string_view body, BodyOf(content));
  header.uncompressed_bytes = static_cast<int32_t>(content.size());
  header.compressed_bytes = static_cast<int32_t>(body.size());
  if (settings_->page_checksums) header.checksum = libdeflate_crc32(0, body.data(), body.size());
  header_.Truncate(0);
  header.WriteTo(header_);
  return Parts{AsText(header_.data(), header_.size()), body};
}

Result<std::string_view> PageCompressor::BodyOf(std::string_view content) {
  if (settings_->codec == arrow::Compression::UNCOMPRESSED) return content;
  compressed_.Truncate(0);
  ARROW_RETURN_NOT_OK(settings_->codec == arrow::Compression::ZSTD
                          ? CompressWithZstd(content, settings_->zstd_level, compressed_)
                          : PutFrames(content));
  return AsText(compressed_.data(), compressed_.size());
}

// Only Hadoop's LZ4 has a limit, and its frames can follow one another. No bytes make a frame too.
Status PageCompressor::PutFrames(std::string_view content) {
  ARROW_ASSIGN_OR_RAISE(const auto codec, arrow::util::Codec::Create(settings_->codec));
  do {
    const std::string_view frame = content.substr(0, settings_->max_frame_bytes);
    content.remove_prefix(frame.size());
    const int64_t room = codec->MaxCompressedLen(std::ssize(frame), AsBytes(frame));
    ARROW_ASSIGN_OR_RAISE(const int64_t size, codec->Compress(std::ssize(frame), AsBytes(frame),
                                                              room, compressed_.Extend(room)));
    compressed_.Truncate(compressed_.size() - room + size);
  } while (!content.empty());
  return Status::OK();
}

}  // namespace headrace
