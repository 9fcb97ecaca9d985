#include "types/calendar.h"

#include <chrono>

#include "base/bytes.h"
#include "base/format.h"
#include "types/type_traits.h"

namespace headrace {

int64_t DayOf(const Timestamp& timestamp) {
  return FloorDiv(timestamp.millis_since_epoch, kMillisPerDay);
}

int64_t NanosOfDay(const Timestamp& timestamp) {
  return (FloorMod(timestamp.millis_since_epoch, kMillisPerDay) * kNanosPerMilli) +
         timestamp.nanos_of_milli;
}

std::string IsoDate(int64_t days_since_epoch) {
  // std::chrono stops at the year 32767, but the calendar repeats every 400 years.
  constexpr int64_t kDaysPerEra = 146'097;
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(FloorMod(days_since_epoch, kDaysPerEra)))};
  const int64_t year =
      static_cast<int>(date.year()) + (400 * FloorDiv(days_since_epoch, kDaysPerEra));
  return Format("{}-{:02}-{:02}",
                year < 0 || year > 9999 ? Format("{:+05}", year) : Format("{:04}", year),
                static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::string IsoTime(int64_t nanos_of_day, int min_digits) {
  const int64_t seconds = nanos_of_day / 1'000'000'000;
  std::string fraction = Format("{:09}", nanos_of_day % 1'000'000'000);
  while (std::ssize(fraction) > min_digits && fraction.back() == '0') fraction.pop_back();
  return Format("{:02}:{:02}:{:02}{}{}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                fraction.empty() ? "" : ".", fraction);
}

}  // namespace headrace
