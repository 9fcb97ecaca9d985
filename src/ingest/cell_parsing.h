// Reads the text of one cell as a value. Each returns nothing unless all of the text is one.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <arrow/type_fwd.h>
#include <arrow/util/decimal.h>

#include "base/text.h"

namespace headrace {

/// "true" or "false", in any case.
std::optional<bool> ParseBoolean(std::string_view text);

/// Also with a plus sign.
template <typename Number>
std::optional<Number> ParseSigned(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return ParseNumber<Number>(text);
}

/// The unscaled value, if it is exact at `scale`.
std::optional<arrow::Decimal128> ParseDecimal(std::string_view text, int32_t scale);

/// These take ISO 8601. A timestamp has an offset exactly if its type has a zone.
std::optional<int32_t> ParseDate(std::string_view text);
std::optional<int32_t> ParseTimeMillis(std::string_view text);
std::optional<int64_t> ParseTimestamp(std::string_view text, arrow::TimeUnit::type unit,
                                      bool zoned);

}  // namespace headrace
