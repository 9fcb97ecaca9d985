// The spelling of dates and times that programs write. It has its digits in fixed places, and needs
// no scanning. All is inline, for loops over millions of cells.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "base/text.h"
#include "columns/text/time_text.h"
#include "types/calendar.h"

namespace headrace {
namespace iso_time {

/// Eight bytes that are three numbers of two digits, with a mark between them, as in "15:04:05".
class Triple {
 public:
  Triple(std::string_view text, char mark) {
    constexpr uint64_t kMarks = 0x0000'0100'0001'0000;
    constexpr uint64_t kDigits = 0x0101'0001'0100'0101;
    // A right mark becomes 0, and a digit its value. Any other byte then reaches 0x80 in `beyond`.
    const uint64_t values =
        LoadBytes<uint64_t>(AsBytes(text)) ^ ((kDigits * '0') | (kMarks * mark));
    const uint64_t beyond = values | (values + (kDigits * (0x80 - 10)) + (kMarks * (0x80 - 1)));
    is_valid_ = (beyond & ((kDigits | kMarks) << 7)) == 0;
    pairs_ = (values * 10) + (values >> 8);
  }

  bool is_valid() const { return is_valid_; }
  int operator[](int index) const { return static_cast<uint8_t>(pairs_ >> (24 * index)); }

 private:
  uint64_t pairs_;
  bool is_valid_;
};

/// Negative unless the two bytes from `start` are digits.
inline int PairAt(std::string_view text, size_t start) {
  const char tens = text[start];
  const char ones = text[start + 1];
  return IsDigit(tens) && IsDigit(ones) ? ((tens - '0') * 10) + (ones - '0') : -1;
}

/// Takes "Z", "+01" and "-05:30".
inline std::optional<int32_t> OffsetSeconds(std::string_view text) {
  if (text.size() == 1 && text[0] == 'Z') return 0;
  const bool has_minutes = text.size() == 6 && text[3] == ':';
  if ((text.size() != 3 && !has_minutes) || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  const int hours = PairAt(text, 1);
  const int minutes = has_minutes ? PairAt(text, 4) : 0;
  if (hours < 0 || hours > 18 || minutes < 0 || minutes > 59) return std::nullopt;
  return ((hours * 60) + minutes) * (text[0] == '-' ? -60 : 60);
}

/// Takes "15:04:05" with an optional fraction and offset. REQUIRES: `text` has at least 8 bytes.
inline bool ParseClock(std::string_view text, Moment& moment) {
  static constexpr auto kNanosPerUnit =
      std::to_array({0, 100'000'000, 10'000'000, 1'000'000, 100'000, 10'000, 1000, 100, 10, 1});
  const Triple clock(text, ':');
  if (!clock.is_valid() || clock[0] > 23 || clock[1] > 59 || clock[2] > 59) return false;
  text.remove_prefix(8);
  int64_t fraction = 0;
  size_t size = 0;
  if (text.starts_with('.')) {
    for (text.remove_prefix(1); size < 9 && size < text.size() && IsDigit(text[size]); ++size)
      fraction = (fraction * 10) + (text[size] - '0');
    if (size == 0) return false;
    text.remove_prefix(size);
  }
  if (!text.empty()) {
    moment.offset_seconds = OffsetSeconds(text);
    if (!moment.offset_seconds) return false;
  }
  const int64_t seconds = (clock[0] * 3600) + (clock[1] * 60) + clock[2];
  moment.nanos_of_day = (seconds * 1'000'000'000) + (fraction * kNanosPerUnit[size]);
  return true;
}

}  // namespace iso_time

/// Gives an empty `moment` what Moment::Parse makes of text such as "2026-01-02" and
/// "2026-01-02T15:04:05.123Z". For other text it returns false, and leaves `moment` empty.
inline bool ParseIso(std::string_view text, Moment& moment) {
  constexpr size_t kDateSize = 10;
  constexpr size_t kTimestampSize = 19;
  const bool has_time =
      text.size() >= kTimestampSize && (text[kDateSize] == ' ' || text[kDateSize] == 'T');
  if (text.size() != kDateSize && !has_time) return false;
  const int century = iso_time::PairAt(text, 0);
  const iso_time::Triple date(text.substr(2), '-');
  if (century < 0 || !date.is_valid()) return false;
  const std::optional<int32_t> days = DaysOf((century * 100) + date[0], date[1], date[2]);
  if (!days || (has_time && !iso_time::ParseClock(text.substr(kDateSize + 1), moment)))
    return false;
  moment.day_first = days;
  moment.month_first = days;
  return true;
}

}  // namespace headrace
