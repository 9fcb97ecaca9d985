#include "format/avro/container.h"

#include <arrow/util/crc32.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"
#include "format/avro/encoder.h"

namespace headrace {
namespace {

using enum BlockCodec::Kind;

// A snappy block ends with the big-endian CRC-32 of its records.
constexpr int kChecksumBytes = 4;

}  // namespace

std::string_view AvroNameOf(BlockCodec codec) {
  if (codec.kind == kZstd) return "zstandard";
  if (codec.kind == kSnappy) return "snappy";
  return codec.kind == kDeflate ? "deflate" : "null";
}

Result<BlockCodec> AvroCodecNamed(std::string_view name) {
  for (const BlockCodec::Kind kind : {kNone, kDeflate, kSnappy, kZstd}) {
    if (AvroNameOf({kind}) == name) return BlockCodec{kind};
  }
  const bool exists = name == "bzip2" || name == "xz";
  return Error(exists ? ErrorKind::kUnsupported : ErrorKind::kCorruptTable,
               "the Avro codec {} is not supported", Quote(name));
}

std::string AvroMarkerOf(std::string uuid) {
  std::erase(uuid, '-');
  return uuid.substr(uuid.size() - kAvroMarkerBytes);
}

void PutAvroHeader(std::string_view schema_json, BlockCodec codec, std::string_view marker,
                   ByteVector& out) {
  out.Append(AsBytes(kAvroMagic), kAvroMagic.size());
  PutAvroLong(2, out);
  PutAvroBytes("avro.schema", out);
  PutAvroBytes(schema_json, out);
  PutAvroBytes("avro.codec", out);
  PutAvroBytes(AvroNameOf(codec), out);
  PutAvroLong(0, out);
  out.Append(AsBytes(marker), marker.size());
}

void PutAvroBlock(int64_t record_count, const ByteVector& compressed, std::string_view marker,
                  ByteVector& out) {
  PutAvroLong(record_count, out);
  PutAvroBytes(AsText(compressed.data(), compressed.size()), out);
  out.Append(AsBytes(marker), marker.size());
}

Status CompressAvroBlock(BlockCodec codec, std::string_view records, ByteVector& out) {
  ARROW_RETURN_NOT_OK(codec.Compress(records, out));
  if (codec.kind == kSnappy) {
    StoreBigEndian(out.Extend(kChecksumBytes),
                   arrow::internal::crc32(0, records.data(), records.size()), kChecksumBytes);
  }
  return Status::OK();
}

Status DecompressAvroBlock(BlockCodec codec, std::string_view block, ByteVector& out) {
  if (codec.kind != kSnappy) return codec.Decompress(block, kMaxAvroBlockBytes, out);
  const size_t size = block.size() - std::min<size_t>(block.size(), kChecksumBytes);
  const size_t start = out.size();
  ARROW_RETURN_NOT_OK(codec.Decompress(block.substr(0, size), kMaxAvroBlockBytes, out));
  if (static_cast<uint32_t>(LoadBigEndian(block.substr(size))) !=
      arrow::internal::crc32(0, out.data() + start, out.size() - start)) {
    return Error(ErrorKind::kCorruptTable, "the checksum of an Avro block is wrong");
  }
  return Status::OK();
}

}  // namespace headrace
