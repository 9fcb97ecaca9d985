#include "format/block_codec.h"

#include <algorithm>
#include <memory>

#include <arrow/util/compression.h>

#include "base/bytes.h"
#include "base/error.h"
#include "encoding/varint.h"
#include "format/zstd.h"

namespace headrace {
namespace {

using ArrowCodec = arrow::util::Codec;
using Kind = BlockCodec::Kind;

Result<std::unique_ptr<ArrowCodec>> MakeCodec(const BlockCodec& codec) {
  if (codec.kind == Kind::kZstd) return ArrowCodec::Create(arrow::Compression::ZSTD);
  if (codec.kind == Kind::kSnappy) return ArrowCodec::Create(arrow::Compression::SNAPPY);
  if (codec.kind == Kind::kLz4) return ArrowCodec::Create(arrow::Compression::LZ4);
  arrow::util::GZipCodecOptions options;
  options.gzip_format = arrow::util::GZipFormat::DEFLATE;
  options.compression_level = 6;  // zlib's own default. Arrow's is the slowest.
  return ArrowCodec::Create(arrow::Compression::GZIP, options);
}

Status Damaged() { return Error(ErrorKind::kCorruptTable, "a compressed block is damaged"); }

Status DecompressWhole(ArrowCodec& codec, std::string_view block, size_t room, ByteVector& out) {
  out.Reserve(1);  // Codecs refuse a null pointer, even for no bytes.
  ARROW_ASSIGN_OR_RAISE(const int64_t size,
                        codec.Decompress(std::ssize(block), AsBytes(block),
                                         static_cast<int64_t>(room), out.Extend(room)));
  out.Truncate(out.size() - room + size);
  return Status::OK();
}

// Neither deflate nor streamed zstd says how large its output is.
Status DecompressStream(ArrowCodec& codec, std::string_view block, size_t max_bytes,
                        ByteVector& out) {
  ARROW_ASSIGN_OR_RAISE(const auto decompressor, codec.MakeDecompressor());
  for (size_t size = 0; !decompressor->IsFinished() || !block.empty();) {
    if (decompressor->IsFinished()) ARROW_RETURN_NOT_OK(decompressor->Reset());
    const size_t room = std::min(std::max(size, size_t{16} << 10), max_bytes - size + 1);
    ARROW_ASSIGN_OR_RAISE(const auto step,
                          decompressor->Decompress(std::ssize(block), AsBytes(block),
                                                   static_cast<int64_t>(room), out.Extend(room)));
    out.Truncate(out.size() - room + step.bytes_written);
    size += step.bytes_written;
    block.remove_prefix(step.bytes_read);
    if (size > max_bytes || step.bytes_read + step.bytes_written == 0) return Damaged();
    // Python's writers leave part of a zlib checksum after the end of a deflate stream.
    if (decompressor->IsFinished() && codec.compression_type() == arrow::Compression::GZIP) break;
  }
  return Status::OK();
}

}  // namespace

Status BlockCodec::Compress(std::string_view bytes, ByteVector& out) const {
  if (kind == Kind::kNone) {
    out.Append(AsBytes(bytes), bytes.size());
    return Status::OK();
  }
  if (kind == Kind::kZstd) return CompressWithZstd(bytes, zstd_level, out);
  ARROW_ASSIGN_OR_RAISE(const auto codec, MakeCodec(*this));
  const int64_t room = codec->MaxCompressedLen(std::ssize(bytes), AsBytes(bytes));
  ARROW_ASSIGN_OR_RAISE(const int64_t size,
                        codec->Compress(std::ssize(bytes), AsBytes(bytes), room, out.Extend(room)));
  out.Truncate(out.size() - room + size);
  return Status::OK();
}

Status BlockCodec::Decompress(std::string_view block, size_t max_bytes, ByteVector& out) const {
  if (kind == Kind::kNone) return block.size() <= max_bytes ? Compress(block, out) : Damaged();
  ARROW_ASSIGN_OR_RAISE(const auto codec, MakeCodec(*this));
  if (kind == Kind::kLz4) return DecompressWhole(*codec, block, max_bytes, out);
  if (kind != Kind::kSnappy) return DecompressStream(*codec, block, max_bytes, out);

  constexpr size_t kMaxSnappyRatio = 32;
  std::string_view header = block;
  const uint64_t size = TakeVarint(header).value_or(max_bytes + 1);
  if (size > std::min(max_bytes, kMaxSnappyRatio * block.size())) return Damaged();
  return DecompressWhole(*codec, block, size, out);
}

}  // namespace headrace
