// Eight bytes of text in one integer, with the first byte lowest. A mask of them has the top bit of
// each byte that it stands for.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace headrace {

inline constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;

/// Zeros fill the word up. REQUIRES: `text` has 1 to 8 bytes.
inline uint64_t LoadUpToWord(std::string_view text) {
  const uint8_t* bytes = AsBytes(text);
  const size_t size = text.size();
  if (size >= 4) {
    return LoadBytes<uint32_t>(bytes) |
           (uint64_t{LoadBytes<uint32_t>(bytes + size - 4)} << (8 * (size - 4)));
  }
  const auto placed = [&](size_t i) { return uint64_t{bytes[i]} << (8 * i); };
  return placed(0) | placed(size / 2) | placed(size - 1);
}

/// Turns each digit into its value, and every other byte into 10 or more.
inline uint64_t DigitValues(uint64_t word) { return word ^ (kEachByte * '0'); }

/// The mask of the bytes that are 10 or more.
inline uint64_t NonDigits(uint64_t values) {
  return (((values & (kEachByte * 0x7F)) + (kEachByte * (0x80 - 10))) | values) & (kEachByte << 7);
}

/// A mask whose lowest bit stands for the first byte that is `wanted`. Higher ones may be wrong.
inline uint64_t FirstOf(uint64_t word, uint8_t wanted) {
  const uint64_t differences = word ^ (kEachByte * wanted);
  return (differences - kEachByte) & ~differences & (kEachByte << 7);
}

}  // namespace headrace
