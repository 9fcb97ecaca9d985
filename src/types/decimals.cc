#include "types/decimals.h"

#include <algorithm>
#include <limits>

#include "base/format.h"
#include "base/text.h"
#include "base/text_scanner.h"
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

std::optional<ScaledNumber> ScaleNumber(std::string_view text, int32_t scale) {
  TextScanner scanner(text);
  const auto take_minus = [&] { return !scanner.Skip('+') && scanner.Skip('-'); };
  ScaledNumber number{.is_negative = take_minus()};
  std::string digits(scanner.Digits());
  int64_t whole_digits = std::ssize(digits) + scale;
  if (scanner.Skip('.')) digits += scanner.Digits();
  if (scanner.Skip('e') || scanner.Skip('E')) {
    const int64_t sign = take_minus() ? -1 : 1;
    whole_digits += sign * scanner.Number(0, std::numeric_limits<int32_t>::max());
  }
  if (digits.empty() || !scanner.matched()) return std::nullopt;

  const size_t zeros = digits.find_first_not_of('0');
  if (zeros == std::string::npos) return number;
  digits.erase(0, zeros);
  whole_digits -= static_cast<int64_t>(zeros);
  if (whole_digits > kMaxDecimalPrecision) {
    number.magnitude = PowerOfTen(kMaxDecimalPrecision);
    return number;
  }
  const size_t point = std::max<int64_t>(whole_digits, 0);
  digits.resize(std::max(digits.size(), point + 1), '0');
  for (size_t i = 0; i < point; ++i) number.magnitude = (number.magnitude * 10) + (digits[i] - '0');
  number.is_exact = digits.find_first_not_of('0', point) == std::string::npos;
  number.drops_half = whole_digits >= 0 && digits[point] >= '5';
  return number;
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
