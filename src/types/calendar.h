#pragma once

#include <cstdint>
#include <string>

#include "headrace/value.h"

namespace headrace {

int64_t DayOf(const Timestamp& timestamp);
int64_t NanosOfDay(const Timestamp& timestamp);

/// ISO 8601 in the proleptic Gregorian calendar. Years past 9999 or before 0 carry a sign.
std::string IsoDate(int64_t days_since_epoch);

/// "HH:mm:ss", then the fraction of a second with its trailing zeros cut, down to `min_digits`.
std::string IsoTime(int64_t nanos_of_day, int min_digits = 0);

}  // namespace headrace
