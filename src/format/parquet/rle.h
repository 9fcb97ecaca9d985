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
void EncodeRle(std::span<const uint8_t> values, int bit_width, ByteVector& out);
void EncodeRle(std::span<const uint32_t> values, int bit_width, ByteVector& out);

/// Bit-packing alone, padded with zeros to whole groups.
void PackBits(std::span<const uint8_t> values, int bit_width, ByteVector& out);

}  // namespace headrace
