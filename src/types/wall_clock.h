// Times as a calendar and a clock show them, in no zone. "Wall milliseconds" count from the moment
// at which such a clock showed the start of 1970.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/error.h"
#include "types/time_zone.h"

namespace headrace {

struct WallClock {
  static WallClock At(int64_t wall_millis);
  /// Nothing if there is no such date or time.
  std::optional<int64_t> ToMillis() const;

  int year = 0;
  int month = 0;
  int day = 0;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int milli = 0;
};

/// What the clocks of `zone` show at an instant, and the reverse.
int64_t WallMillisAt(int64_t epoch_millis, const TimeZone& zone);
int64_t EpochMillisOf(int64_t wall_millis, const TimeZone& zone);

/// A pattern of Java's DateTimeFormatter that is made of numbers, such as "yyyy-MM-dd'T'HH".
class WallClockPattern {
 public:
  /// Fails with kUnsupported for a letter other than y, u, M, d, H, m, s and S.
  static Result<WallClockPattern> Parse(std::string_view pattern);

  /// The wall milliseconds, if all of `text` fits the pattern and has a whole date.
  std::optional<int64_t> Read(std::string_view text) const;
  /// REQUIRES: the pattern has no year of two digits, and no fraction of a second.
  std::string Print(int64_t wall_millis) const;

 private:
  // A number, or else one character that stands for itself.
  struct Part {
    int WallClock::* number = nullptr;
    size_t width = 0;
    char literal = 0;
  };

  std::vector<Part> parts_;
};

}  // namespace headrace
