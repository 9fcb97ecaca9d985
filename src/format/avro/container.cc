#include "format/avro/container.h"

#include <algorithm>
#include <array>
#include <memory>

#include <arrow/util/compression.h>
#include <arrow/util/crc32.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"
#include "encoding/varint.h"

namespace headrace {
namespace {

using arrow::util::Codec;

constexpr auto kCodecNames =
    std::to_array<std::string_view>({"null", "deflate", "snappy", "zstandard"});

// A snappy block ends with the big-endian CRC-32 of its records.
constexpr int kChecksumBytes = 4;

// Writers keep blocks to kilobytes or a few megabytes. This stops a damaged one from filling
// memory.
constexpr uint64_t kMaxBlockBytes = uint64_t{256} << 20;

Result<std::unique_ptr<Codec>> MakeCodec(AvroCodec codec) {
  if (codec == AvroCodec::kZstd) return Codec::Create(arrow::Compression::ZSTD);
  if (codec == AvroCodec::kSnappy) return Codec::Create(arrow::Compression::SNAPPY);
  arrow::util::GZipCodecOptions options;
  options.gzip_format = arrow::util::GZipFormat::DEFLATE;
  return Codec::Create(arrow::Compression::GZIP, options);
}

ByteVector CopyOf(std::string_view bytes) {
  ByteVector copy;
  copy.Append(AsBytes(bytes), bytes.size());
  return copy;
}

Status DamagedBlock() { return Error(ErrorKind::kCorruptTable, "an Avro block is damaged"); }

Result<ByteVector> DecompressSnappy(Codec& codec, std::string_view block) {
  std::string_view header = block;
  const uint64_t size = TakeVarint(header).value_or(kMaxBlockBytes + 1);
  if (size > kMaxBlockBytes || header.size() < kChecksumBytes) return DamagedBlock();
  ByteVector records;
  ARROW_RETURN_NOT_OK(codec.Decompress(std::ssize(block) - kChecksumBytes, AsBytes(block),
                                       static_cast<int64_t>(size), records.Extend(size)));
  const Int128 checksum = LoadBigEndian(block.substr(block.size() - kChecksumBytes));
  if (static_cast<uint32_t>(checksum) != arrow::internal::crc32(0, records.data(), size)) {
    return DamagedBlock();
  }
  return records;
}

// Neither deflate nor streamed zstd says how large its output is.
Result<ByteVector> DecompressStream(Codec& codec, std::string_view block) {
  ARROW_ASSIGN_OR_RAISE(const auto decompressor, codec.MakeDecompressor());
  ByteVector records;
  while (!decompressor->IsFinished() || !block.empty()) {
    if (decompressor->IsFinished()) ARROW_RETURN_NOT_OK(decompressor->Reset());
    const size_t size = records.size();
    const size_t room = std::max(size, size_t{16} << 10);
    ARROW_ASSIGN_OR_RAISE(const auto step, decompressor->Decompress(
                                               std::ssize(block), AsBytes(block),
                                               static_cast<int64_t>(room), records.Extend(room)));
    records.Truncate(size + step.bytes_written);
    block.remove_prefix(step.bytes_read);
    if (records.size() > kMaxBlockBytes || step.bytes_read + step.bytes_written == 0) {
      return DamagedBlock();
    }
    // Python's writers leave part of a zlib checksum after the end of a deflate stream.
    if (decompressor->IsFinished() && codec.compression_type() == arrow::Compression::GZIP) break;
  }
  return records;
}

}  // namespace

std::string_view NameOf(AvroCodec codec) { return kCodecNames[static_cast<size_t>(codec)]; }

Result<AvroCodec> AvroCodecNamed(std::string_view name) {
  const auto* found = std::ranges::find(kCodecNames, name);
  if (found == kCodecNames.end()) {
    return Error(ErrorKind::kUnsupported, "the Avro codec {} is not supported", Quote(name));
  }
  return static_cast<AvroCodec>(found - kCodecNames.begin());
}

Result<ByteVector> CompressAvroBlock(AvroCodec codec, std::string_view records) {
  if (codec == AvroCodec::kNull) return CopyOf(records);
  ARROW_ASSIGN_OR_RAISE(const auto compressor, MakeCodec(codec));
  const int64_t room = compressor->MaxCompressedLen(std::ssize(records), AsBytes(records));
  ByteVector block;
  ARROW_ASSIGN_OR_RAISE(
      const int64_t size,
      compressor->Compress(std::ssize(records), AsBytes(records), room, block.Extend(room)));
  block.Truncate(size);
  if (codec == AvroCodec::kSnappy) {
    StoreBigEndian(block.Extend(kChecksumBytes),
                   arrow::internal::crc32(0, records.data(), records.size()), kChecksumBytes);
  }
  return block;
}

Result<ByteVector> DecompressAvroBlock(AvroCodec codec, std::string_view block) {
  if (codec == AvroCodec::kNull) return CopyOf(block);
  ARROW_ASSIGN_OR_RAISE(const auto decompressor, MakeCodec(codec));
  return codec == AvroCodec::kSnappy ? DecompressSnappy(*decompressor, block)
                                     : DecompressStream(*decompressor, block);
}

}  // namespace headrace
