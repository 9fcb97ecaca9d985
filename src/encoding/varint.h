// Base-128 integers, low group first, as Avro and Parquet use them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/pod_vector.h"

namespace headrace {

inline void PutVarint(uint64_t value, ByteVector& out) {
  constexpr size_t kMaxBytes = 10;
  uint8_t* next = out.Extend(kMaxBytes);
  for (; value >= 0x80; value >>= 7) *next++ = static_cast<uint8_t>(value | 0x80);
  *next++ = static_cast<uint8_t>(value);
  out.Truncate(next - out.data());
}

/// Consumes one from the front of `bytes`. Returns nothing if it is cut off or too long.
inline std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

/// Maps 0, -1, 1, -2 and so on to 0, 1, 2, 3, so that small magnitudes stay short.
constexpr uint64_t ZigZag(int64_t value) {
  return (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
}

constexpr int64_t UnZigZag(uint64_t value) {
  return static_cast<int64_t>((value >> 1) ^ -(value & 1));
}

}  // namespace headrace
