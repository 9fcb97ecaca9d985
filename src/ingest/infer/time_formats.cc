#include "ingest/infer/time_formats.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "columns/text/number_text.h"
#include "types/calendar.h"
#include "types/decimals.h"
#include "types/type_traits.h"

namespace headrace {

Result<TimeFormats> TimeFormats::Compile(const std::vector<std::string>& formats) {
  constexpr auto kEpochs = std::to_array<std::string_view>(
      {"epoch-nanos", "epoch-micros", "epoch-millis", "epoch-seconds"});
  TimeFormats compiled;
  for (const std::string& format : formats) {
    const std::string setting = "`time_format` " + Quote(format);
    if (const auto* epoch = std::ranges::find(kEpochs, format); epoch != kEpochs.end()) {
      const auto digits = static_cast<int32_t>(3 * (epoch - kEpochs.begin()));
      if (std::exchange(compiled.epoch_digits_, digits).value_or(digits) != digits)
        return Error(ErrorKind::kInvalidArgument, "{}: numbers can have only one unit", setting);
    } else if (format.starts_with("epoch") || format == "%s") {
      return Error(ErrorKind::kInvalidArgument, "{}: a count from 1970 is one of {}, {}, {} and {}",
                   setting, kEpochs[3], kEpochs[2], kEpochs[1], kEpochs[0]);
    } else if (!IsUtf8(format) || format.find('\0') != std::string::npos) {
      return Error(ErrorKind::kInvalidArgument, "{}: it is not text in UTF-8", setting);
    } else {
      ARROW_ASSIGN_OR_RAISE(compiled.patterns_.emplace_back(),
                            Annotate(TimePattern::Compile(format), setting));
    }
  }
  return compiled;
}

TimeFormats::Reading TimeFormats::Read(std::string_view text, bool has_date) const {
  Reading reading;
  for (const TimePattern& pattern : patterns_) {
    const std::optional<Moment> moment =
        pattern.has_date() == has_date ? pattern.Parse(text) : std::nullopt;
    if (!moment) continue;
    if (reading.moment && reading.moment != moment) return {.is_contested = true};
    reading.moment = moment;
  }
  return reading;
}

std::optional<Moment> TimeFormats::ReadEpoch(std::string_view text) const {
  constexpr int64_t kDayNanos = kMillisPerDay * kNanosPerMilli;
  // A spreadsheet's 1.77272E+09 has lost its last digits, so there is no exponent.
  if (!epoch_digits_ || text.find_first_not_of("-.0123456789") != std::string_view::npos)
    return std::nullopt;
  const std::optional<std::string> plain = PlainNumber(text, '.');
  const auto number = plain ? ScaleNumber(*plain, *epoch_digits_) : std::nullopt;
  if (!number || !number->is_exact) return std::nullopt;
  const Int128 nanos = number->Signed(number->magnitude);
  const Int128 day = (nanos / kDayNanos) - (nanos % kDayNanos < 0 ? 1 : 0);
  // Seconds that lead past the year 9999 are almost surely a smaller unit.
  if (day < DaysOf(1, 1, 1) || day > DaysOf(9999, 12, 31)) return std::nullopt;
  Moment moment;
  moment.day_first = moment.month_first = static_cast<int32_t>(day);
  moment.nanos_of_day = static_cast<int64_t>(nanos - (day * kDayNanos));
  moment.offset_seconds = 0;
  return moment;
}

bool TimeFormats::Allows(const Moment& usual, bool is_order_stated) const {
  if (usual.has_open_order && !is_order_stated && has_dates()) return false;
  return !contradicts_iso();
}

}  // namespace headrace
