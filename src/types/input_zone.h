#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "headrace/error.h"
#include "types/time_zone.h"

namespace headrace {

/// The zone in which a user's timestamps without an offset are meant. It converts between wall
/// clocks and instants only where each has exactly one of the other, so nothing is moved or merged.
class InputZone {
 public:
  /// Such as "Asia/Shanghai", "UTC", "+08:00" or "UTC+8".
  static Result<InputZone> Named(std::string_view name);

  /// Both count ticks since 1970. They fail with kInvalidData for a wall clock that the zone skips
  /// or repeats, and for a result beyond 64 bits.
  Result<int64_t> ToInstant(int64_t wall_clock, int64_t ticks_per_second) const;
  Result<int64_t> ToWallClock(int64_t instant, int64_t ticks_per_second) const;

 private:
  InputZone(std::string_view name, TimeZone zone) : name_(name), zone_(std::move(zone)) {}

  Result<int64_t> OnlyOffsetOf(int64_t wall_seconds) const;

  std::string name_;
  TimeZone zone_;
};

}  // namespace headrace
