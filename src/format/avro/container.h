// What the writer and reader of an Avro container file share. The file is
//
//   "Obj" 1, a map with avro.schema and avro.codec, a marker of 16 bytes
//   blocks:  long record count, long size, the compressed records, the marker again
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/pod_vector.h"
#include "headrace/error.h"

namespace headrace {

inline constexpr std::string_view kAvroMagic = "Obj\x01";
inline constexpr size_t kAvroMarkerBytes = 16;

enum class AvroCodec : uint8_t { kNull, kDeflate, kSnappy, kZstd };

/// As `avro.codec` spells it in a file.
std::string_view NameOf(AvroCodec codec);
Result<AvroCodec> AvroCodecNamed(std::string_view name);

Result<ByteVector> CompressAvroBlock(AvroCodec codec, std::string_view records);
Result<ByteVector> DecompressAvroBlock(AvroCodec codec, std::string_view block);

}  // namespace headrace
