#include "ingest/cell_parsing.h"

#include <cstdlib>

#include <arrow/type.h>
#include <arrow/util/value_parsing.h>

#include "types/decimals.h"
#include "types/type_traits.h"

namespace headrace {

std::optional<bool> ParseBoolean(std::string_view text) {
  const std::string lower = text.size() <= 5 ? AsciiLower(text) : "";
  if (lower != "true" && lower != "false") return std::nullopt;
  return lower == "true";
}

std::optional<arrow::Decimal128> ParseDecimal(std::string_view text, int32_t scale) {
  const std::optional<Int128> unscaled = Rescaled(DecimalFromText(text), scale);
  if (!unscaled) return std::nullopt;
  return ToDecimal128(*unscaled);
}

std::optional<int32_t> ParseDate(std::string_view text) {
  int32_t days = 0;
  const bool ok = arrow::internal::ParseValue<arrow::Date32Type>(text.data(), text.size(), &days);
  return ok ? std::optional(days) : std::nullopt;
}

std::optional<int32_t> ParseTimeMillis(std::string_view text) {
  static const arrow::Time32Type kType(arrow::TimeUnit::MILLI);
  int32_t millis = 0;
  const bool ok = arrow::internal::ParseValue(kType, text.data(), text.size(), &millis);
  return ok ? std::optional(millis) : std::nullopt;
}

std::optional<int64_t> ParseTimestamp(std::string_view text, arrow::TimeUnit::type unit,
                                      bool zoned) {
  const auto parse = [&](arrow::TimeUnit::type as, std::string_view part, bool wants_offset) {
    int64_t ticks = 0;
    bool has_offset = false;
    const bool ok =
        arrow::internal::ParseTimestampISO8601(part.data(), part.size(), as, &ticks, &has_offset);
    return ok && has_offset == wants_offset ? std::optional(ticks) : std::nullopt;
  };
  const std::optional<int64_t> ticks = parse(unit, text, zoned);
  if (!ticks || unit != arrow::TimeUnit::NANO) return ticks;

  // Nanoseconds reach only from 1677 to 2262, and not every Arrow notices when they wrap.
  const int64_t day_seconds = parse(arrow::TimeUnit::SECOND, text.substr(0, 10), false).value_or(0);
  const bool is_near_its_day = std::abs((*ticks / 1'000'000'000) - day_seconds) < 3 * 86'400;
  return is_near_its_day ? ticks : std::nullopt;
}

}  // namespace headrace
