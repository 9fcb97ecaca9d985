#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "headrace/value.h"

namespace headrace {

/// With every digit of its scale, and no exponent.
std::string DecimalText(const Decimal& decimal);

/// The nearest double.
double DecimalToDouble(const Decimal& decimal);

/// Nothing unless `text` is a number of at most 38 digits.
std::optional<Decimal> DecimalFromText(std::string_view text);

/// The unscaled value at `scale`. Nothing if there is no decimal, or that would change or overflow.
std::optional<Int128> Rescaled(const std::optional<Decimal>& decimal, int32_t scale);

}  // namespace headrace
