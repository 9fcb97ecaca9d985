#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/pod_vector.h"
#include "headrace/error.h"

namespace headrace {

/// Compresses blocks as ORC and Avro hold them, with no frame of the codec's own where it has the
/// choice.
struct BlockCodec {
  enum class Kind : uint8_t { kNone, kDeflate, kSnappy, kLz4, kZstd };

  Kind kind = Kind::kNone;
  int zstd_level = 1;

  /// These append to `out`.
  Status Compress(std::string_view bytes, ByteVector& out) const;

  /// A block that would grow past `max_bytes` is taken as damaged.
  Status Decompress(std::string_view block, size_t max_bytes, ByteVector& out) const;
};

}  // namespace headrace
