#include "ingest/cell_parsing.h"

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
  // Nanoseconds reach only from 1677 to 2262, and not every Arrow notices when they wrap.
  const std::string_view day = text.substr(0, 10);
  if (unit == arrow::TimeUnit::NANO && (day < "1677-09-23" || day > "2262-04-09"))
    return std::nullopt;
  int64_t ticks = 0;
  bool has_offset = false;
  const bool ok =
      arrow::internal::ParseTimestampISO8601(text.data(), text.size(), unit, &ticks, &has_offset);
  return ok && has_offset == zoned ? std::optional(ticks) : std::nullopt;
}

}  // namespace headrace
