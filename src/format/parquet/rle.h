// Parquet's hybrid of run-length encoding and bit-packing. It is a sequence of runs:
//
//   varint(count << 1)        then one value, in whole little-endian bytes, repeated count times
//   varint(groups << 1 | 1)   then groups of 8 values, bit_width bits each, lowest bit first
#pragma once

#include <cstdint>
#include <span>

#include "base/pod_vector.h"

namespace headrace {

/// Appends `values` to `out`. Each must fit `bit_width`, which is from 1 to 32.
void EncodeRle(std::span<const uint32_t> values, int bit_width, ByteVector& out);

/// The same for values that each come as often in a row as `repeats` says, and at least once.
void EncodeRle(std::span<const uint32_t> values, std::span<const uint32_t> repeats, int bit_width,
               ByteVector& out);

/// Bit-packing alone, padded with zeros to whole groups.
void PackBits(std::span<const uint8_t> values, int bit_width, ByteVector& out);

/// Gives the bytes that EncodeRle would, but takes a long repeat in constant time. `T` is uint8_t
/// or uint32_t.
template <typename T>
class RleEncoder {
 public:
  /// It appends to `out`, which must outlive it.
  RleEncoder(int bit_width, ByteVector& out) : bit_width_(bit_width), out_(&out) {}

  void Add(T value, int64_t count);

  /// Adds `low` for each clear bit and `low + 1` for each set one.
  void AddBits(const uint8_t* bitmap, int64_t offset, int64_t count, T low)
    requires(sizeof(T) == 1);

  /// Call it after the last value.
  void Flush();

 private:
  T last() const { return waiting_.span().back(); }

  int bit_width_;
  ByteVector* out_;
  PodVector<T> waiting_;
  int64_t more_of_last_ = 0;  // Repeats of the last waiting value that are only counted.
};

extern template class RleEncoder<uint8_t>;
extern template class RleEncoder<uint32_t>;

}  // namespace headrace
