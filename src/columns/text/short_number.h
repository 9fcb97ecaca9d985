#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string_view>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"
#include "columns/text/text_word.h"

namespace headrace {

/// Up to 18 digits with an optional minus and point: nearly every number in nearly every file.
struct ShortNumber {
  static constexpr size_t kMaxDigits = 18;
  static constexpr auto kPowersOfTen = [] {
    std::array<int64_t, kMaxDigits + 1> powers = {1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();

  static ShortNumber Parse(std::string_view text, char mark) {
    const bool is_negative = text.starts_with('-');
    text.remove_prefix(is_negative ? 1 : 0);
    if (text.empty() || text.size() > kMaxDigits || !IsDigit(text[0])) return {};
    const ShortNumber number =
        text.size() <= sizeof(uint64_t) ? ParseWord(text, mark) : ParseBytes(text, mark);
    if (!is_negative) return number;
    // A float keeps the sign of zero.
    return number.digits == 0 ? ShortNumber() : ShortNumber{-number.digits, number.scale};
  }

  /// These return false if the number is not valid, or needs a closer look.
  template <typename Integer>
  bool ToInteger(Integer& value) const {
    value = static_cast<Integer>(digits);
    return scale == 0 && value == digits;
  }

  bool ToUnscaled(int32_t wanted_scale, Int128& value) const {
    if (scale < 0 || scale > wanted_scale || std::cmp_greater(wanted_scale, kMaxDigits))
      return false;
    value = Int128{digits} * kPowersOfTen[wanted_scale - scale];
    return true;
  }

  /// Both sides of the division are exact, so it rounds once.
  template <typename Float>
  bool ToFloat(Float& value) const {
    constexpr int64_t kExact = int64_t{1} << std::numeric_limits<Float>::digits;
    if (scale < 0 || scale > 10 || std::abs(digits) >= kExact) return false;
    value = static_cast<Float>(digits) / static_cast<Float>(kPowersOfTen[scale]);
    return true;
  }

  int64_t digits = 0;
  int32_t scale = -1;  ///< It is -1 if the text is no such number.

 private:
  static ShortNumber ParseBytes(std::string_view text, char mark) {
    int64_t digits = 0;
    size_t point = text.size();
    for (size_t i = 0; i < text.size(); ++i) {
      if (IsDigit(text[i])) {
        digits = (digits * 10) + (text[i] - '0');
      } else if (text[i] != mark || std::exchange(point, i) != text.size()) {
        return {};
      }
    }
    return {digits, static_cast<int32_t>(text.size() - std::min(point + 1, text.size()))};
  }

  // Takes up to eight bytes at once, since a loop would be mispredicted as lengths vary.
  static ShortNumber ParseWord(std::string_view text, char mark) {
    // The text ends in the highest byte, with zeros before it.
    uint64_t values = DigitValues(LoadUpToWord(text)) << (8 * (sizeof(uint64_t) - text.size()));
    int32_t scale = 0;
    if (const uint64_t others = NonDigits(values); others != 0) {
      const int point = std::countr_zero(others) / 8;
      scale = 7 - point;
      if ((others & (others - 1)) != 0 || text[text.size() - 1 - scale] != mark) return {};
      const uint64_t before = (uint64_t{1} << (8 * point)) - 1;
      values = ((values & before) << 8) | (values & (~before << 8));
    }
    values = ((values * 10) + (values >> 8)) & 0x00FF'00FF'00FF'00FF;
    values = ((values * 100) + (values >> 16)) & 0x0000'FFFF'0000'FFFF;
    return {static_cast<uint32_t>((values * 10'000) + (values >> 32)), scale};
  }
};

}  // namespace headrace
