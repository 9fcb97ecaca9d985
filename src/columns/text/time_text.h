// Dates and times as people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "headrace/date_order.h"

namespace headrace {

/// A date, perhaps with a time, as far as its text alone tells.
struct Moment {
  /// Takes "2026-01-02", "2026/1/2", "20260102", "2.1.2026", "1/2/2026", "2 Jan 2026", "January
  /// 2nd, 2026", "2026年1月2日" and "+10000-01-02", and after any of them a time and an offset.
  /// Also takes "20260102150405". Any character may be full-width.
  static std::optional<Moment> Parse(std::string_view text);

  /// The day since 1970 under that `order`. Nothing if the date is not valid in that order, or if
  /// there is no order and the two readings differ.
  std::optional<int32_t> Day(std::optional<DateOrder> order) const {
    if (order) return *order == DateOrder::kDayFirst ? day_first : month_first;
    if (day_first && month_first && day_first != month_first) return std::nullopt;
    return day_first ? day_first : month_first;
  }

  /// The ticks since 1970 of this time on `day`, in UTC if there is an offset. Nothing unless the
  /// count is exact and fits.
  std::optional<int64_t> Ticks(int32_t day, int64_t ticks_per_second) const {
    constexpr int64_t kSecond = 1'000'000'000;
    const int64_t nanos = nanos_of_day.value_or(0);
    const Int128 seconds = (day * int64_t{86'400}) + (nanos / kSecond) - offset_seconds.value_or(0);
    const int64_t fraction = nanos % kSecond * ticks_per_second;
    const Int128 ticks = (seconds * ticks_per_second) + (fraction / kSecond);
    if (fraction % kSecond != 0 || ticks != static_cast<int64_t>(ticks)) return std::nullopt;
    return static_cast<int64_t>(ticks);
  }

  bool operator==(const Moment&) const = default;

  /// Days since 1970 under each order. They differ only for numbers before the year.
  std::optional<int32_t> day_first;
  std::optional<int32_t> month_first;
  bool has_open_order = false;  ///< Two numbers come before the year.
  bool lacks_century = false;   ///< The year is taken to be from 1969 to 2068.
  std::optional<int64_t> nanos_of_day;
  std::optional<int32_t> offset_seconds;
};

/// Takes "15:04", "15:04:05.123", "3:04 PM", "15时04分05秒" and "下午 3:04", and returns
/// nanoseconds.
std::optional<int64_t> ParseTimeOfDay(std::string_view text);

}  // namespace headrace
