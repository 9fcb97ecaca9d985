#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "columns/text/time_pattern.h"

namespace headrace {

/// The spellings of dates and times that the user has stated. They come before the usual ones.
class TimeFormats {
 public:
  /// What the formats make of a cell.
  struct Reading {
    std::optional<Moment> moment = {};
    bool is_contested = false;  ///< Two patterns give different values, so there is no moment.
  };

  /// Takes FileOptions::time_formats.
  static Result<TimeFormats> Compile(const std::vector<std::string>& formats);

  bool empty() const { return patterns_.empty() && !epoch_digits_; }

  /// Whether some pattern has a date.
  bool has_dates() const { return std::ranges::any_of(patterns_, &TimePattern::has_date); }

  /// Whether some pattern takes what looks like ISO 8601 for another date.
  bool contradicts_iso() const {
    return std::ranges::any_of(patterns_, &TimePattern::contradicts_iso);
  }

  /// These take trimmed text, and try the patterns with a date and those without one.
  Reading ReadDate(std::string_view text) const { return Read(text, /*has_date=*/true); }
  Reading ReadTimeOfDay(std::string_view text) const { return Read(text, /*has_date=*/false); }

  /// The instant that a number stands for, if the unit of such counts from 1970 is stated.
  std::optional<Moment> ReadEpoch(std::string_view text) const;

  /// Whether a cell that fits no pattern may be taken for `usual`, its usual reading. Beside
  /// "%d/%m/%Y", 03/25/2026 shows that the pattern is wrong, and is not the 25th of March.
  bool Allows(const Moment& usual, bool is_order_stated) const;

 private:
  Reading Read(std::string_view text, bool has_date) const;

  std::vector<TimePattern> patterns_;
  std::optional<int32_t> epoch_digits_;  // How many digits of nanoseconds one count stands for.
};

}  // namespace headrace
