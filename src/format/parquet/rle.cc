#include "format/parquet/rle.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include <arrow/util/bitmap_reader.h>

#include "base/bytes.h"
#include "encoding/varint.h"

namespace headrace {
namespace {

constexpr size_t kGroup = 8;

// Shorter repeats save a few bytes at best, and cost them again by breaking up what the compressor
// would have found regular.
constexpr size_t kMinRepeat = 2 * kGroup;

// This many equal values become a repeat, wherever in a group they start.
constexpr int64_t kSureRepeat = kMinRepeat + kGroup;

// With the width known, every shift is a constant and no value waits for the one before.
template <typename T, size_t kWidth>
void PackGroups(const T* values, size_t group_count, uint8_t* out) {
  for (; group_count > 0; --group_count, values += kGroup, out += kWidth) {
    std::array<uint64_t, (kWidth / 8) + 1> words = {};
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroup; ++i) {
      const size_t word = i * kWidth / 64;
      const size_t shift = i * kWidth % 64;
      words[word] |= uint64_t{values[i]} << shift;
      if (shift + kWidth > 64) words[word + 1] |= uint64_t{values[i]} >> (-shift % 64);
    }
    std::memcpy(out, words.data(), kWidth);
  }
}

template <typename T, size_t... kWidths>
constexpr auto PackersOf(std::index_sequence<kWidths...> /*widths*/) {
  return std::array{&PackGroups<T, kWidths>...};
}

template <typename T>
void Pack(std::span<const T> values, int bit_width, ByteVector& out) {
  static constexpr auto kPackers = PackersOf<T>(std::make_index_sequence<(8 * sizeof(T)) + 1>());
  const auto pack = kPackers[bit_width];
  const size_t group_count = values.size() / kGroup;
  pack(values.data(), group_count, out.Extend(group_count * bit_width));
  if (values.size() % kGroup == 0) return;
  std::array<T, kGroup> last = {};
  std::ranges::copy(values.subspan(group_count * kGroup), last.begin());
  pack(last.data(), 1, out.Extend(bit_width));
}

// A word that is full of `value`.
template <typename T>
uint64_t WordOf(T value) {
  return value * (~uint64_t{0} / std::numeric_limits<T>::max());
}

template <typename T>
bool StartsWithRepeat(const T* values) {
  const uint64_t expected = WordOf(values[0]);
  uint64_t difference = 0;
  for (size_t i = 0; i < kMinRepeat; i += sizeof(uint64_t) / sizeof(T))
    difference |= LoadBytes<uint64_t>(values + i) ^ expected;
  return difference == 0;
}

// The first position from `begin` that has another value.
template <typename T>
size_t EndOfRepeat(std::span<const T> values, size_t begin, T value) {
  constexpr size_t kPerWord = sizeof(uint64_t) / sizeof(T);
  for (; begin + kPerWord <= values.size(); begin += kPerWord) {
    if (const uint64_t difference = LoadBytes<uint64_t>(&values[begin]) ^ WordOf(value))
      return begin + (std::countr_zero(difference) / (8 * sizeof(T)));
  }
  while (begin < values.size() && values[begin] == value) ++begin;
  return begin;
}

// If there are `more_of_last` values than those given, these must end with kSureRepeat of them.
template <typename T>
void Encode(std::span<const T> values, int64_t more_of_last, int bit_width, ByteVector& out) {
  out.Reserve((values.size() + (4 * kGroup)) * bit_width / 8);
  size_t packed_begin = 0;
  const auto pack_until = [&](size_t end) {
    if (end == packed_begin) return;
    PutVarint(((end - packed_begin + kGroup - 1) / kGroup << 1) | 1, out);
    Pack(values.subspan(packed_begin, end - packed_begin), bit_width, out);
  };

  // Packed values come in whole groups, so a repeat can start only at the edge of one.
  for (size_t begin = 0; begin + kMinRepeat <= values.size();) {
    const T value = values[begin];
    if ((sizeof(T) > 1 && value != values[begin + kMinRepeat - 1]) ||
        !StartsWithRepeat(&values[begin])) {
      begin += kGroup;
      continue;
    }
    const size_t end = EndOfRepeat(values, begin + kMinRepeat, value);
    pack_until(begin);
    PutVarint((end - begin + (end == values.size() ? more_of_last : 0)) << 1, out);
    for (int shift = 0; shift < bit_width; shift += 8) out.Push(uint32_t{value} >> shift);
    begin = packed_begin = end;
  }
  pack_until(values.size());
}

// A byte of 0 or 1 for each bit.
constexpr auto kSpreadBits = [] {
  std::array<uint64_t, 256> words = {};
  for (uint64_t bits = 0; bits < words.size(); ++bits) {
    for (int i = 0; i < 8; ++i) words[bits] |= ((bits >> i) & 1) << (8 * i);
  }
  return words;
}();

}  // namespace

template <typename T>
void RleEncoder<T>::Add(T value, int64_t count) {
  if (more_of_last_ > 0) {
    if (value == last()) {
      more_of_last_ += count;
      return;
    }
    Flush();
  }
  if (count == 1) return waiting_.Push(value);
  const int64_t kept_count = std::min(count, kSureRepeat);
  waiting_.Fill(kSureRepeat, value);  // A fill of a known size needs no call or branch.
  waiting_.Truncate(waiting_.size() - kSureRepeat + kept_count);
  more_of_last_ = count - kept_count;
}

template <typename T>
void RleEncoder<T>::AddBits(const uint8_t* bitmap, int64_t offset, int64_t count, T low)
  requires(sizeof(T) == 1)
{
  constexpr int64_t kWordBits = 64;
  waiting_.Reserve(count + kWordBits);
  arrow::internal::BitmapUInt64Reader reader(bitmap, offset, count);
  for (; count > 0; count -= kWordBits) {
    uint64_t bits = reader.NextWord();
    int64_t size = std::min(count, kWordBits);
    const T first = low + (bits & 1);
    const int64_t same_count =
        std::min<int64_t>(std::countr_zero((bits & 1) != 0 ? ~bits : bits), size);
    if (same_count == size) {
      Add(first, size);
      continue;
    }
    if (more_of_last_ > 0) {
      Add(first, same_count);
      if (more_of_last_ > 0) Flush();
      bits >>= same_count;
      size -= same_count;
    }
    T* levels = waiting_.Extend(kWordBits);
    for (int i = 0; i < kWordBits; i += 8)
      StoreBytes(levels + i, WordOf(low) + kSpreadBits[(bits >> i) & 0xFF]);
    waiting_.Truncate(waiting_.size() - kWordBits + size);
  }
}

template <typename T>
void RleEncoder<T>::Flush() {
  Encode(waiting_.span(), std::exchange(more_of_last_, 0), bit_width_, *out_);
  waiting_.Truncate(0);
}

template class RleEncoder<uint8_t>;
template class RleEncoder<uint32_t>;

void EncodeRle(std::span<const uint32_t> values, int bit_width, ByteVector& out) {
  Encode(values, /*more_of_last=*/0, bit_width, out);
}

void EncodeRle(std::span<const uint32_t> values, std::span<const uint32_t> repeats, int bit_width,
               ByteVector& out) {
  RleEncoder<uint32_t> encoder(bit_width, out);
  for (size_t i = 0; i < values.size(); ++i) encoder.Add(values[i], repeats[i]);
  encoder.Flush();
}

void PackBits(std::span<const uint8_t> values, int bit_width, ByteVector& out) {
  Pack(values, bit_width, out);
}

}  // namespace headrace
