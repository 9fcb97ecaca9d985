#include "types/input_zone.h"

#include <algorithm>
#include <limits>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"
#include "types/calendar.h"

namespace headrace {
namespace {

constexpr int64_t kSecondsOfADay = 86'400;

// Leaves room to add offsets and days.
int64_t BoundedSeconds(int64_t ticks, int64_t ticks_per_second) {
  constexpr int64_t kBound = std::numeric_limits<int64_t>::max() / 2;
  return std::clamp<int64_t>(FloorDiv(ticks, ticks_per_second), -kBound, kBound);
}

Result<int64_t> PlusSeconds(int64_t ticks, int64_t seconds, int64_t ticks_per_second) {
  const Int128 sum = Int128{ticks} + (Int128{seconds} * ticks_per_second);
  if (sum == static_cast<int64_t>(sum)) return static_cast<int64_t>(sum);
  return Error(ErrorKind::kInvalidData, "it is too far from 1970 to be converted by `time_zone`");
}

}  // namespace

Result<InputZone> InputZone::Named(std::string_view name) {
  const std::string_view offset = name.substr(name.starts_with("UTC") ? 3 : 0);
  const bool is_offset = offset.starts_with('+') || offset.starts_with('-');
  Result<TimeZone> zone = TimeZone::Named(is_offset ? Format("GMT{}", offset) : std::string(name));
  if (zone.ok()) return InputZone(name, *std::move(zone));
  return Error(ErrorKind::kInvalidArgument,
               "`time_zone` is {}, but must be an offset such as '+08:00', or a name in this "
               "system's database (the package tzdata) such as 'Asia/Shanghai'",
               Quote(name));
}

Result<int64_t> InputZone::ToInstant(int64_t wall_clock, int64_t ticks_per_second) const {
  ARROW_ASSIGN_OR_RAISE(const int64_t offset,
                        OnlyOffsetOf(BoundedSeconds(wall_clock, ticks_per_second)));
  return PlusSeconds(wall_clock, -offset, ticks_per_second);
}

Result<int64_t> InputZone::ToWallClock(int64_t instant, int64_t ticks_per_second) const {
  const int64_t seconds = BoundedSeconds(instant, ticks_per_second);
  ARROW_ASSIGN_OR_RAISE(const int64_t offset, OnlyOffsetOf(seconds + zone_.OffsetAt(seconds)));
  return PlusSeconds(instant, offset, ticks_per_second);
}

// No offset reaches a day, and no zone changes twice within two days.
Result<int64_t> InputZone::OnlyOffsetOf(int64_t wall_seconds) const {
  const int64_t before = zone_.OffsetAt(wall_seconds - kSecondsOfADay);
  const int64_t after = zone_.OffsetAt(wall_seconds + kSecondsOfADay);
  if (before == after) return before;
  const bool fits_before = zone_.OffsetAt(wall_seconds - before) == before;
  const bool fits_after = zone_.OffsetAt(wall_seconds - after) == after;
  if (fits_before != fits_after) return fits_before ? before : after;
  return Error(ErrorKind::kInvalidData, "the clocks of {} {} {} {}{}", name_,
               fits_before ? "show" : "skip", IsoDate(FloorDiv(wall_seconds, kSecondsOfADay)),
               IsoTime(FloorMod(wall_seconds, kSecondsOfADay) * 1'000'000'000),
               fits_before ? " twice, so without an offset it stands for two instants" : "");
}

}  // namespace headrace
