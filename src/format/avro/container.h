// What the writer and reader of an Avro container file share. The file is
//
//   "Obj" 1, a map with avro.schema and avro.codec, a marker of 16 bytes
//   blocks:  long record count, long size, the compressed records, the marker again

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "format/block_codec.h"

namespace headrace {

inline constexpr std::string_view kAvroMagic = "Obj\x01";
inline constexpr size_t kAvroMarkerBytes = 16;

/// The size at which a block ends, before it is compressed, unless an option says otherwise.
inline constexpr int64_t kAvroBlockBytes = int64_t{256} << 10;

/// The most that a block, or a row in memory, may take. It stops a damaged file from filling
/// memory.
inline constexpr int64_t kMaxAvroBlockBytes = int64_t{256} << 20;

/// As `avro.codec` spells it in a file.
std::string_view AvroNameOf(BlockCodec codec);
Result<BlockCodec> AvroCodecNamed(std::string_view name);

std::string AvroMarkerOf(std::string uuid);

/// These append to `out`.
void PutAvroHeader(std::string_view schema_json, BlockCodec codec, std::string_view marker,
                   ByteVector& out);
void PutAvroBlock(int64_t record_count, const ByteVector& compressed, std::string_view marker,
                  ByteVector& out);
Status CompressAvroBlock(BlockCodec codec, std::string_view records, ByteVector& out);
Status DecompressAvroBlock(BlockCodec codec, std::string_view block, ByteVector& out);

}  // namespace headrace
