#include "types/wall_clock.h"

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "base/text.h"
#include "types/calendar.h"

namespace headrace {
namespace {

int WallClock::* NumberOfPatternLetter(char letter) {
  switch (letter) {
    case 'y':
    case 'u':
      return &WallClock::year;
    case 'M':
      return &WallClock::month;
    case 'd':
      return &WallClock::day;
    case 'H':
      return &WallClock::hour;
    case 'm':
      return &WallClock::minute;
    case 's':
      return &WallClock::second;
    case 'S':
      return &WallClock::milli;
    default:
      return nullptr;
  }
}

bool HasMeaningInPattern(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         std::string_view("[]{}#").find(c) != std::string_view::npos;
}

int64_t WholeSecondsOf(int64_t millis) {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::milliseconds(millis)).count();
}

}  // namespace

WallClock WallClock::At(int64_t wall_millis) {
  using std::chrono::milliseconds;
  const std::chrono::sys_time<milliseconds> moment{milliseconds(wall_millis)};
  const auto midnight = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss time(moment - midnight);
  return {static_cast<int>(date.year()),
          static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day())),
          static_cast<int>(time.hours().count()),
          static_cast<int>(time.minutes().count()),
          static_cast<int>(time.seconds().count()),
          static_cast<int>(time.subseconds().count())};
}

std::optional<int64_t> WallClock::ToMillis() const {
  if (std::min({year, month, day, hour, minute, second, milli}) < 0 || year > 9999 || hour > 23 ||
      minute > 59 || second > 59 || milli > 999)
    return std::nullopt;
  const std::optional<int32_t> days = DaysOf(year, month, day);
  if (!days) return std::nullopt;
  const int64_t minutes = (((int64_t{*days} * 24) + hour) * 60) + minute;
  return (((minutes * 60) + second) * 1000) + milli;
}

int64_t WallMillisAt(int64_t epoch_millis, const TimeZone& zone) {
  return epoch_millis + (1000 * zone.OffsetAt(WholeSecondsOf(epoch_millis)));
}

int64_t EpochMillisOf(int64_t wall_millis, const TimeZone& zone) {
  const int64_t seconds = WholeSecondsOf(wall_millis);
  return wall_millis + (1000 * (zone.InstantOf(seconds) - seconds));
}

Result<WallClockPattern> WallClockPattern::Parse(std::string_view pattern) {
  WallClockPattern parsed;
  bool is_quoted = false;
  for (size_t i = 0, width = 0; i < pattern.size(); i += width) {
    const char c = pattern[i];
    width = 1;
    if (pattern.substr(i).starts_with("''")) {
      parsed.parts_.push_back({.literal = c});
      width = 2;
    } else if (c == '\'') {
      is_quoted = !is_quoted;
    } else if (is_quoted || !HasMeaningInPattern(c)) {
      parsed.parts_.push_back({.literal = c});
    } else {
      width = std::min(pattern.find_first_not_of(c, i), pattern.size()) - i;
      int WallClock::* number = NumberOfPatternLetter(c);
      const bool may_be_long = number == &WallClock::year || number == &WallClock::milli;
      if (number == nullptr || width > (may_be_long ? 9U : 2U))
        return Error(ErrorKind::kUnsupported, "{} is not supported",
                     Quote(pattern.substr(i, width)));
      parsed.parts_.push_back({number, width});
    }
  }
  if (is_quoted) return Error(ErrorKind::kInvalidArgument, "a quote is not closed");
  return parsed;
}

std::optional<int64_t> WallClockPattern::Read(std::string_view text) const {
  WallClock clock = {.year = -1};
  for (const Part& part : parts_) {
    if (part.number == nullptr) {
      if (!text.starts_with(part.literal)) return std::nullopt;
      text.remove_prefix(1);
      continue;
    }
    const bool is_year = part.number == &WallClock::year;
    const bool is_fraction = part.number == &WallClock::milli;
    // A single letter takes a number of any usual length. But "27" is hardly the year 27.
    const size_t usual_width = is_year ? 4 : 2;
    const size_t max_width = part.width == 1 && !is_fraction ? usual_width : part.width;
    std::string digits(text.substr(0, std::min(max_width, text.find_first_not_of("0123456789"))));
    if (digits.size() < (is_year ? max_width : part.width)) return std::nullopt;
    text.remove_prefix(digits.size());
    if (is_fraction) digits.resize(3, '0');
    if (is_year && part.width == 2) digits.insert(0, "20");
    clock.*part.number = ParseNumber<int>(digits).value_or(-1);
  }
  return text.empty() ? clock.ToMillis() : std::nullopt;
}

std::string WallClockPattern::Print(int64_t wall_millis) const {
  const WallClock clock = WallClock::At(wall_millis);
  std::string text;
  for (const Part& part : parts_) {
    text += part.number == nullptr ? std::string(1, part.literal)
                                   : Format("{:0{}}", clock.*part.number, part.width);
  }
  return text;
}

}  // namespace headrace
