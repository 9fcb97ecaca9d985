#include "columns/scalar_cast.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include <arrow/array.h>
#include <arrow/compare.h>
#include <arrow/compute/cast.h>
#include <arrow/type_traits.h>

#include "base/error.h"
#include "base/format.h"
#include "base/pod_vector.h"
#include "base/text.h"
#include "types/decimals.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

using arrow::Type;

bool IsNumber(Type::type id) { return arrow::is_numeric(id) || arrow::is_decimal(id); }

bool Accepts(const DataType& type, const arrow::DataType& input, Type::type target) {
  const Type::type id = input.id();
  if (IsNumber(target)) return IsNumber(id);
  if (type.kind() == TypeKind::kDate) {
    // pandas has no dates, and holds them as midnights.
    const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(&input);
    return id == Type::DATE32 || id == Type::DATE64 ||
           (timestamp != nullptr && timestamp->timezone().empty());
  }
  if (type.kind() == TypeKind::kTime) return id == Type::TIME32 || id == Type::TIME64;
  return id == target;
}

// Arrow's own cast is often one bit off: it makes 0.35000000000000003 of 0.35.
Result<ArrayPtr> DecimalsToDoubles(const arrow::Array& input) {
  const int32_t scale = static_cast<const arrow::DecimalType&>(*input.type()).scale();
  ARROW_ASSIGN_OR_RAISE(
      const ArrayPtr wide,
      arrow::compute::Cast(input, arrow::decimal128(kMaxDecimalPrecision, scale)));
  const auto& decimals = static_cast<const arrow::Decimal128Array&>(*wide);
  PodVector<double> doubles;
  for (int64_t i = 0; i < input.length(); ++i) {
    doubles.Push(DecimalToDouble({arrow::Decimal128(decimals.Value(i)), scale}));
  }
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityFromZero(input));
  return std::make_shared<arrow::DoubleArray>(input.length(), doubles.Release(),
                                              std::move(validity));
}

// A fraction stands for the shortest decimal that reads back as it. Arrow's own cast goes on into
// its binary digits, and makes 19.989999999999998437 of 19.99.
template <typename FloatArray>
Result<ArrayPtr> FloatsToDecimals(const arrow::Array& input, const ArrowTypePtr& target) {
  const auto& floats = static_cast<const FloatArray&>(input);
  const int32_t scale = static_cast<const arrow::DecimalType&>(*target).scale();
  PodVector<Int128> unscaled;
  unscaled.Fill(input.length(), 0);
  for (int64_t i = 0; i < input.length(); ++i) {
    if (input.IsNull(i)) continue;
    const auto value = floats.Value(i);
    const std::optional<ScaledNumber> number = ScaleNumber(
        std::trunc(value) == value ? Format("{:.0f}", value) : Format("{}", value), scale);
    if (!number || !number->is_exact || number->magnitude >= PowerOfTen(kMaxDecimalPrecision))
      return Status::Invalid("inexact");
    unscaled[i] = number->Signed(number->magnitude);
  }
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityFromZero(input));
  return std::make_shared<arrow::Decimal128Array>(target, input.length(), unscaled.Release(),
                                                  std::move(validity));
}

// Arrow judges some casts by type alone, and lacks others; a wider type between them mends both.
Result<ArrayPtr> CastThroughWider(ArrayPtr array, const ArrowTypePtr& target) {
  if (arrow::is_integer(array->type_id()) && arrow::is_decimal(target->id())) {
    ARROW_ASSIGN_OR_RAISE(array, arrow::compute::Cast(*array, arrow::decimal128(20, 0)));
  } else if (arrow::is_decimal(array->type_id()) && arrow::is_floating(target->id())) {
    ARROW_ASSIGN_OR_RAISE(array, DecimalsToDoubles(*array));
  } else if (array->type_id() == Type::HALF_FLOAT || target->id() == Type::HALF_FLOAT) {
    ARROW_ASSIGN_OR_RAISE(array, arrow::compute::Cast(*array, arrow::float64()));
  }
  return arrow::compute::Cast(*array, target);
}

// Arrow's checked casts still round floats and can wrap decimals. The way back shows if they did.
Result<ArrayPtr> CastExactly(const ArrayPtr& input, const ArrowTypePtr& target) {
  if (arrow::is_decimal(target->id()) && input->type_id() == Type::DOUBLE)
    return FloatsToDecimals<arrow::DoubleArray>(*input, target);
  if (arrow::is_decimal(target->id()) && input->type_id() == Type::FLOAT)
    return FloatsToDecimals<arrow::FloatArray>(*input, target);
  ARROW_ASSIGN_OR_RAISE(ArrayPtr cast, CastThroughWider(input, target));
  if (arrow::is_integer(input->type_id()) && arrow::is_integer(target->id())) return cast;
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr back, CastThroughWider(cast, input->type()));
  if (!back->Equals(*input, arrow::EqualOptions::Defaults().nans_equal(true))) {
    return Status::Invalid("inexact");
  }
  return cast;
}

Result<ArrayPtr> ConvertByZone(const arrow::TimestampArray& input, const InputZone& zone) {
  const auto& type = static_cast<const arrow::TimestampType&>(*input.type());
  const auto ticks_per_second = static_cast<int64_t>(PowerOfTen(3 * static_cast<int>(type.unit())));
  const bool to_instants = type.timezone().empty();
  PodVector<int64_t> ticks;
  ticks.Fill(input.length(), 0);
  for (int64_t i = 0; i < input.length(); ++i) {
    if (input.IsNull(i)) continue;
    ARROW_ASSIGN_OR_RAISE(ticks[i], to_instants
                                        ? zone.ToInstant(input.Value(i), ticks_per_second)
                                        : zone.ToWallClock(input.Value(i), ticks_per_second));
  }
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityFromZero(input));
  return std::make_shared<arrow::TimestampArray>(
      arrow::timestamp(type.unit(), to_instants ? "UTC" : ""), input.length(), ticks.Release(),
      std::move(validity));
}

// The zone of an Arrow type only says how an instant is shown, so between two the numbers stay.
Result<ArrayPtr> WithZoneOf(const ArrayPtr& input, const DataType& type, Origin origin,
                            const std::optional<InputZone>& zone) {
  const auto& given = static_cast<const arrow::TimestampType&>(*input->type());
  const bool zoned = type.kind() == TypeKind::kZonedTimestamp;
  if (origin != Origin::kUser || zoned != given.timezone().empty())
    return WithType(input, arrow::timestamp(given.unit(), zoned ? "UTC" : ""));
  if (zone) return ConvertByZone(static_cast<const arrow::TimestampArray&>(*input), *zone);
  return Error(
      ErrorKind::kInvalidData,
      "{} needs timestamps {} a time zone, but got {}; a load's `time_zone` {}", type.ToString(),
      zoned ? "with" : "without", given.ToString(),
      zoned ? "says which zone they are in" : "stores them as that zone's clocks show them");
}

// Null slots may hold anything, so only a failure of the fast scan makes us look at validity.
template <typename T>
bool AllWithin(const arrow::Array& array, T min, T max) {
  const auto* slots = array.data()->GetValues<uint8_t>(1, array.offset() * sizeof(T));
  for (int64_t i = 0; i < array.length(); ++i) {
    const T value = LoadBytes<T>(slots + (i * sizeof(T)));
    if ((value < min || value > max) && array.IsValid(i)) return false;
  }
  return true;
}

bool IsAscii(const arrow::BinaryArray& array) {
  const uint8_t* bytes = array.raw_data() + array.value_offset(0);
  uint8_t all_bits = 0;
  for (int64_t i = 0, size = array.total_values_length(); i < size; ++i) all_bits |= bytes[i];
  return all_bits < 0x80;
}

bool LengthsFit(const arrow::BinaryArray& array, const DataType& type) {
  const auto limit = static_cast<size_t>(type.length());
  for (int64_t i = 0; type.length() < DataType::kMaxLength && i < array.length(); ++i) {
    const std::string_view value = array.GetView(i);
    if (value.size() > limit && array.IsValid(i) &&
        (IsBinary(type.kind()) || CountCodePoints(value) > limit)) {
      return false;
    }
  }
  return true;
}

// What the canonical Arrow type can hold, but the Paimon type cannot.
Status CheckValues(const arrow::Array& array, const DataType& type) {
  const TypeKind kind = type.kind();
  bool fits = true;
  if (IsText(kind) || IsBinary(kind)) {
    const auto& values = static_cast<const arrow::BinaryArray&>(array);
    if (IsText(kind) && !IsAscii(values) &&
        !static_cast<const arrow::StringArray&>(array).ValidateUTF8().ok()) {
      return Error(ErrorKind::kInvalidData, "the text is not UTF-8");
    }
    fits = LengthsFit(values, type);
  } else if (kind == TypeKind::kDecimal) {
    const Int128 largest = PowerOfTen(type.precision()) - 1;
    fits = AllWithin<Int128>(array, -largest, largest);
  } else if (kind == TypeKind::kTime) {
    fits = AllWithin<int32_t>(array, 0, kMillisPerDay - 1);
  } else if (IsTimestamp(kind) && type.precision() == 0) {
    constexpr int64_t kMaxSeconds = std::numeric_limits<int64_t>::max() / 1000;
    fits = AllWithin<int64_t>(array, -kMaxSeconds, kMaxSeconds);
  }
  return fits ? Status::OK() : DoesNotFit(type);
}

}  // namespace

Status TypeMismatch(const arrow::DataType& input, const DataType& type) {
  return Error(ErrorKind::kInvalidData, "{} cannot be stored as {}", input.ToString(),
               type.WithNullable(true).ToString());
}

std::string_view HiddenLimitOf(const DataType& type) {
  if (type.kind() == TypeKind::kTime && type.precision() > 3)
    return "; Paimon keeps a time of day to the millisecond, whatever its precision";
  if (IsTimestamp(type.kind()) && type.precision() > 6)
    return "; with more than 6 digits, timestamps reach only from 1677 to 2262";
  return "";
}

Status DoesNotFit(const DataType& type) {
  return Error(ErrorKind::kInvalidData, "the value does not fit {} exactly{}",
               type.WithNullable(true).ToString(), HiddenLimitOf(type));
}

Result<ArrayPtr> CastScalars(const ArrayPtr& input, const DataType& type,
                             const ArrowTypePtr& target, Origin origin,
                             const std::optional<InputZone>& zone) {
  ArrayPtr array = input;
  if (!array->type()->Equals(*target)) {
    if (!Accepts(type, *array->type(), target->id())) return TypeMismatch(*array->type(), type);
    if (IsTimestamp(type.kind())) {
      ARROW_ASSIGN_OR_RAISE(array, WithZoneOf(array, type, origin, zone));
    }
    auto options = arrow::compute::CastOptions::Safe();
    options.allow_time_truncate = origin == Origin::kDataFile;
    const Result<ArrayPtr> cast = IsNumber(target->id()) || type.kind() == TypeKind::kDate
                                      ? CastExactly(array, target)
                                      : arrow::compute::Cast(*array, target, options);
    if (!cast.ok()) return cast.status().IsOutOfMemory() ? cast.status() : DoesNotFit(type);
    array = *cast;
  }
  if (origin == Origin::kUser && array->length() > 0) {
    ARROW_RETURN_NOT_OK(CheckValues(*array, type));
  }
  return array;
}

}  // namespace headrace
