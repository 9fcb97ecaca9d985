#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "headrace/schema.h"

namespace headrace {

/// A zone of the system's time zone database. All times and offsets are in seconds.
///
/// g++ 12 has no zones in <chrono>, and Arrow's know no summer time after 2037.
class TimeZone {
 public:
  /// UTC.
  TimeZone() = default;

  /// Such as "Europe/Oslo" or "GMT+08:00".
  static Result<TimeZone> Named(std::string_view name);

  /// The zone that stands for a JVM's own: `headrace.time-zone`, or else that of this process.
  static Result<TimeZone> OfTable(const Options& options);

  /// This zone as java.util.TimeZone has it: today's standard time holds before 1900, and a
  /// repeated
  /// wall clock is the later instant.
  [[nodiscard]] TimeZone AsJavaUtil() const;

  int64_t OffsetAt(int64_t instant) const;

  bool is_utc() const { return !rules_; }

  /// As in java.time, a wall clock that is skipped or repeated takes the offset before the change.
  int64_t InstantOf(int64_t wall_clock) const;

  struct Rules;

 private:
  explicit TimeZone(std::shared_ptr<const Rules> rules);

  std::shared_ptr<const Rules> rules_;
  bool is_java_util_ = false;
};

}  // namespace headrace
