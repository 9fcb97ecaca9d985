#include "format/parquet/rle.h"

#include <algorithm>
#include <cstring>

#include "base/bytes.h"
#include "encoding/varint.h"

namespace headrace {
namespace {

constexpr size_t kGroup = 8;

// Shorter repeats save a few bytes at best, and cost them again by breaking up what the compressor
// would have found regular.
constexpr size_t kMinRepeat = 2 * kGroup;

template <typename T>
void Pack(std::span<const T> values, int bit_width, ByteVector& out) {
  const size_t size = (values.size() + kGroup - 1) / kGroup * bit_width;
  uint8_t* next = out.Extend(size + sizeof(uint64_t));  // Words are stored whole.
  uint8_t* const end = next + size;
  uint64_t word = 0;
  int bit_count = 0;
  for (const T value : values) {
    word |= uint64_t{value} << bit_count;
    bit_count += bit_width;
    StoreBytes(next, word);
    next += bit_count / 8;
    word >>= bit_count & ~7;
    bit_count %= 8;
  }
  std::fill(std::min(next + (bit_count > 0 ? 1 : 0), end), end, 0);
  out.Truncate(out.size() - sizeof(uint64_t));
}

template <typename T>
bool AllEqual(const T* values, size_t count) {
  return std::memcmp(values, values + 1, (count - 1) * sizeof(T)) == 0;
}

template <typename T>
void Encode(std::span<const T> values, int bit_width, ByteVector& out) {
  size_t packed_begin = 0;
  const auto pack_until = [&](size_t end) {
    if (end == packed_begin) return;
    PutVarint(((end - packed_begin + kGroup - 1) / kGroup << 1) | 1, out);
    Pack(values.subspan(packed_begin, end - packed_begin), bit_width, out);
  };

  // Packed values come in whole groups, so a repeat can start only at the edge of one.
  for (size_t begin = 0; begin + kMinRepeat <= values.size();) {
    const T value = values[begin];
    if (value != values[begin + kMinRepeat - 1] || !AllEqual(&values[begin], kMinRepeat)) {
      begin += kGroup;
      continue;
    }
    size_t end = begin + kMinRepeat;
    while (end + kMinRepeat <= values.size() && AllEqual(&values[end - 1], kMinRepeat + 1)) {
      end += kMinRepeat;
    }
    while (end < values.size() && values[end] == value) ++end;
    pack_until(begin);
    PutVarint((end - begin) << 1, out);
    out.Append(reinterpret_cast<const uint8_t*>(&value), (bit_width + 7) / 8);
    begin = packed_begin = end;
  }
  pack_until(values.size());
}

}  // namespace

void EncodeRle(std::span<const uint8_t> values, int bit_width, ByteVector& out) {
  Encode(values, bit_width, out);
}

void EncodeRle(std::span<const uint32_t> values, int bit_width, ByteVector& out) {
  Encode(values, bit_width, out);
}

void PackBits(std::span<const uint8_t> values, int bit_width, ByteVector& out) {
  Pack(values, bit_width, out);
}

}  // namespace headrace
