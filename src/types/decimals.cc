#include "types/decimals.h"

#include "base/format.h"
#include "base/text.h"
#include "types/type_traits.h"

namespace headrace {

std::string DecimalText(const Decimal& decimal) {
  std::string digits = decimal.unscaled.ToIntegerString();
  if (decimal.scale < 0 || decimal.scale > 2 * kMaxDecimalPrecision) {
    return Format("{}E{}", digits, -int64_t{decimal.scale});  // No column has such a scale.
  }
  if (decimal.scale == 0) return digits;
  const std::string_view sign = decimal.unscaled.IsNegative() ? "-" : "";
  const std::string padded = Format("{:0>{}}", digits.substr(sign.size()), decimal.scale + 1);
  const size_t point = padded.size() - decimal.scale;
  return Format("{}{}.{}", sign, padded.substr(0, point), padded.substr(point));
}

double DecimalToDouble(const Decimal& decimal) {
  // Within these bounds both operands are exact, so the one division rounds correctly.
  constexpr Int128 kMaxExact = Int128{1} << 53;
  const Int128 unscaled = ToInt128(decimal.unscaled);
  if (unscaled > -kMaxExact && unscaled < kMaxExact && decimal.scale >= 0 && decimal.scale <= 22) {
    return static_cast<double>(unscaled) / static_cast<double>(PowerOfTen(decimal.scale));
  }
  return ParseNumber<double>(DecimalText(decimal)).value_or(0);
}

std::optional<Decimal> DecimalFromText(std::string_view text) {
  Decimal decimal;
  int32_t precision = 0;
  const bool ok =
      arrow::Decimal128::FromString(text, &decimal.unscaled, &precision, &decimal.scale).ok();
  return ok && precision <= kMaxDecimalPrecision ? std::optional(decimal) : std::nullopt;
}

std::optional<Int128> Rescaled(const std::optional<Decimal>& decimal, int32_t scale) {
  if (!decimal) return std::nullopt;
  Int128 unscaled = ToInt128(decimal->unscaled);
  for (int64_t digits = decimal->scale; unscaled != 0 && digits > scale; --digits) {
    if (unscaled % 10 != 0) return std::nullopt;
    unscaled /= 10;
  }
  for (int64_t digits = decimal->scale; unscaled != 0 && digits < scale; ++digits) {
    if (__builtin_mul_overflow(unscaled, 10, &unscaled)) return std::nullopt;
  }
  return unscaled;
}

}  // namespace headrace
