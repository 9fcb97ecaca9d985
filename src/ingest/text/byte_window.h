#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace headrace {

/// The first 64 bytes of a text, searched all at once. Zeros fill it up.
class ByteWindow {
 public:
  static constexpr size_t kSize = 64;

  explicit ByteWindow(std::string_view text) {
    if (text.size() >= kSize) {
      std::copy_n(text.begin(), kSize, bytes_.data());
    } else {
      std::ranges::copy(text, bytes_.data());
    }
  }

  /// Bit i is set if byte i is one of those wanted.
  template <typename... Char>
  uint64_t Find(Char... wanted) const {
#ifdef __SSE2__
    uint64_t bits = 0;
    for (size_t i = 0; i < kSize; i += sizeof(__m128i)) {
      const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&bytes_[i]));
      const int found = _mm_movemask_epi8((_mm_cmpeq_epi8(part, _mm_set1_epi8(wanted)) | ...));
      bits |= static_cast<uint64_t>(found) << i;
    }
    return bits;
#else
    return FindPortably(wanted...);
#endif
  }

  /// What Find does on processors without SSE2.
  template <typename... Char>
  uint64_t FindPortably(Char... wanted) const {
    uint64_t bits = 0;
    for (size_t i = 0; i < kSize; ++i) bits |= uint64_t{((bytes_[i] == wanted) || ...)} << i;
    return bits;
  }

 private:
  std::array<char, kSize> bytes_ = {};
};

/// Bit i is set if an odd number of `bits` are set up to i.
inline uint64_t OddSoFar(uint64_t bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

}  // namespace headrace
