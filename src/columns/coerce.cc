#include "columns/coerce.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "columns/conform_array.h"
#include "columns/scalar_cast.h"
#include "columns/variant_encoding.h"
#include "headrace/variant.h"
#include "types/decimals.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// A double stands for the shortest decimal that reads back as it, as when it is printed.
std::optional<Decimal> AsDecimal(const Value& value) {
  if (const auto* decimal = std::get_if<Decimal>(&value)) return *decimal;
  if (const auto* integer = std::get_if<int64_t>(&value)) return Decimal{*integer, 0};
  const auto* number = std::get_if<double>(&value);
  return number == nullptr ? std::nullopt : DecimalFromText(Format("{}", *number));
}

bool CoerceInteger(Value& value, const DataType& type) {
  const int bits = 8 * IntegerBytes(type.kind());
  const Int128 bound = Int128{1} << (bits - 1);
  std::optional<Int128> integer;
  if (const auto* number = std::get_if<double>(&value)) {
    if (std::abs(*number) < 1e19 && std::trunc(*number) == *number) integer = *number;
  } else {
    integer = Rescaled(AsDecimal(value), 0);
  }
  if (!integer || *integer < -bound || *integer >= bound) return false;
  value = static_cast<int64_t>(*integer);
  return true;
}

bool CoerceDecimal(Value& value, const DataType& type) {
  const std::optional<Int128> unscaled = Rescaled(AsDecimal(value), type.scale());
  const Int128 bound = PowerOfTen(type.precision());
  if (!unscaled || *unscaled <= -bound || *unscaled >= bound) return false;
  value = Decimal{ToDecimal128(*unscaled), type.scale()};
  return true;
}

// Few languages have float literals, so a FLOAT also takes a double that it prints as, like 0.1.
bool CoerceFloating(Value& value, const DataType& type) {
  double number = 0;
  if (const auto* given = std::get_if<double>(&value)) {
    number = *given;
  } else if (const auto* integer = std::get_if<int64_t>(&value)) {
    number = static_cast<double>(*integer);
    if (static_cast<Int128>(number) != *integer) return false;
  } else if (const auto* decimal = std::get_if<Decimal>(&value)) {
    number = DecimalToDouble(*decimal);
    if (Rescaled(AsDecimal(number), decimal->scale) != ToInt128(decimal->unscaled)) return false;
  } else {
    return false;
  }
  if (type.kind() == TypeKind::kFloat && std::isfinite(number)) {
    if (std::abs(number) > std::numeric_limits<float>::max()) return false;
    const auto narrow = static_cast<float>(number);
    if (narrow != number && ParseNumber<double>(Format("{}", narrow)) != number) return false;
    number = narrow;
  }
  value = number;
  return true;
}

bool TimestampFits(const Timestamp& timestamp, const DataType& type) {
  const int64_t nanos_per_tick = 1'000'000'000 / TicksPerSecond(type);
  const Int128 ticks = NanosSinceEpoch(timestamp) / nanos_per_tick;
  return timestamp.nanos_of_milli >= 0 && timestamp.nanos_of_milli < kNanosPerMilli &&
         ticks * nanos_per_tick == NanosSinceEpoch(timestamp) &&
         ticks == static_cast<int64_t>(ticks) &&
         timestamp.zoned == (type.kind() == TypeKind::kZonedTimestamp);
}

// Whether the value is one of the commonest that CoerceScalar would take as they are.
bool IsPlainlyCanonical(const Value& value, const DataType& type) {
  const TypeKind kind = type.kind();
  if (const auto* integer = std::get_if<int64_t>(&value))
    return kind == TypeKind::kBigInt ||
           (kind == TypeKind::kInt && std::in_range<int32_t>(*integer));
  return (kind == TypeKind::kDouble && std::holds_alternative<double>(value)) ||
         (kind == TypeKind::kDate && std::holds_alternative<Date>(value));
}

Status Misfit(const Value& value, const DataType& type) {
  return Annotate(DoesNotFit(type), "value " + value.ToString());
}

Status Coerce(Value& value, const DataType& type, bool nullable);

Status CoerceEach(List& values, const DataType& parent, size_t index) {
  const DataField& child = parent.children()[index];
  const bool nullable = ChildIsNullable(parent, index);
  for (Value& value : values) {
    if (IsPlainlyCanonical(value, child.type)) continue;
    const Status status = Coerce(value, child.type, nullable);
    if (!status.ok()) return Annotate(status, child.name);
  }
  return Status::OK();
}

Status CoerceList(Value& value, const DataType& type) {
  auto* elements = std::get_if<List>(&value);
  if (elements == nullptr) return Misfit(value, type);
  if (type.kind() == TypeKind::kVector && std::ssize(*elements) != type.length()) {
    return Error(ErrorKind::kInvalidData, "the vector has {} elements instead of {}",
                 elements->size(), type.length());
  }
  return CoerceEach(*elements, type, 0);
}

// Also takes a list of pairs, which is how Arrow shows a map.
Status CoerceMap(Value& value, const DataType& type) {
  if (const auto* pairs = std::get_if<List>(&value)) {
    Entries entries;
    for (const Value& item : *pairs) {
      const auto* pair = std::get_if<List>(&item);
      if (pair == nullptr || pair->size() != 2) return Misfit(value, type);
      entries.keys.push_back(pair->front());
      entries.values.push_back(pair->back());
    }
    value = std::move(entries);
  }
  auto* entries = std::get_if<Entries>(&value);
  if (entries == nullptr || entries->keys.size() != entries->values.size()) {
    return Misfit(value, type);
  }
  ARROW_RETURN_NOT_OK(CoerceEach(entries->keys, type, 0));
  return CoerceEach(entries->values, type, 1);
}

Result<List> ByPosition(Entries& entries, const std::vector<DataField>& fields) {
  const auto is_named = [](const Value& key, const DataField& field) {
    const auto* name = std::get_if<std::string>(&key);
    return name != nullptr && *name == field.name;
  };
  if (std::ranges::equal(entries.keys, fields, is_named)) return std::move(entries.values);

  List values(fields.size());
  std::vector<bool> given(fields.size());
  for (size_t i = 0; i < entries.keys.size(); ++i) {
    const auto* name = std::get_if<std::string>(&entries.keys[i]);
    const std::optional<int> position = name != nullptr ? FindField(fields, *name) : std::nullopt;
    if (!position || given[*position]) {
      return Error(ErrorKind::kInvalidData, "column {} is {}", entries.keys[i].ToString(),
                   position ? "given twice" : "not in the table");
    }
    given[*position] = true;
    values[*position] = std::move(entries.values[i]);
  }
  return values;
}

Status CoerceStruct(Value& value, const DataType& type, std::string_view noun) {
  const std::vector<DataField>& fields = type.children();
  if (auto* entries = std::get_if<Entries>(&value);
      entries != nullptr && entries->keys.size() == entries->values.size()) {
    ARROW_ASSIGN_OR_RAISE(value, ByPosition(*entries, fields));
  }
  auto* values = std::get_if<List>(&value);
  if (values == nullptr) return Misfit(value, type);
  if (values->size() != fields.size()) {
    return Error(ErrorKind::kInvalidData, "the row has {} values for {} {}s", values->size(),
                 fields.size(), noun);
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    if (IsPlainlyCanonical((*values)[i], fields[i].type)) continue;
    const Status status = Coerce((*values)[i], fields[i].type, fields[i].type.nullable());
    if (!status.ok()) return Annotate(status, Format("{} {}", noun, Quote(fields[i].name)));
  }
  return Status::OK();
}

Status CoerceVariant(Value& value, const DataType& type) {
  if (const auto* json = std::get_if<std::string>(&value)) {
    VariantEncoder encoder;
    encoder.AppendJson(*json);
    ARROW_ASSIGN_OR_RAISE(const EncodedVariant variant, encoder.Finish());
    value = List{Bytes{std::string(variant.value)}, Bytes{std::string(variant.metadata)}};
    return Status::OK();
  }
  ARROW_RETURN_NOT_OK(CoerceStruct(value, type, "field"));
  const List& fields = std::get<List>(value);
  return CheckVariant(std::get<Bytes>(fields[0]).data, std::get<Bytes>(fields[1]).data);
}

Status Coerce(Value& value, const DataType& type, bool nullable) {
  if (value.is_null()) {
    return nullable ? Status::OK() : Error(ErrorKind::kInvalidData, "null is not allowed");
  }
  switch (type.kind()) {
    case TypeKind::kArray:
    case TypeKind::kVector:
      return CoerceList(value, type);
    case TypeKind::kMap:
    case TypeKind::kMultiset:
      return CoerceMap(value, type);
    case TypeKind::kRow:
      return CoerceStruct(value, type, "field");
    case TypeKind::kVariant:
      return CoerceVariant(value, type);
    default:
      return CoerceScalar(value, type) ? Status::OK() : Misfit(value, type);
  }
}

}  // namespace

bool CoerceScalar(Value& value, const DataType& type) {
  const TypeKind kind = type.kind();
  const auto max_length = static_cast<size_t>(type.length());
  if (IsInteger(kind)) return CoerceInteger(value, type);
  if (IsFloating(kind)) return CoerceFloating(value, type);
  if (kind == TypeKind::kDecimal) return CoerceDecimal(value, type);
  if (const auto* text = std::get_if<std::string>(&value)) {
    return IsText(kind) && text->size() < DataType::kMaxLength && IsUtf8(*text) &&
           (text->size() <= max_length || CountCodePoints(*text) <= max_length);
  }
  if (const auto* bytes = std::get_if<Bytes>(&value)) {
    return kind == TypeKind::kBlob || (IsBinary(kind) && bytes->data.size() <= max_length);
  }
  if (const auto* time = std::get_if<Time>(&value)) {
    return kind == TypeKind::kTime && time->nanos_of_day % kNanosPerMilli == 0 &&
           time->nanos_of_day >= 0 && time->nanos_of_day < kMillisPerDay * kNanosPerMilli;
  }
  if (const auto* timestamp = std::get_if<Timestamp>(&value)) {
    return IsTimestamp(kind) && TimestampFits(*timestamp, type);
  }
  return (kind == TypeKind::kBoolean && std::holds_alternative<bool>(value)) ||
         (kind == TypeKind::kDate && std::holds_alternative<Date>(value));
}

Status CoerceRow(Value& row, const DataType& row_type) {
  return CoerceStruct(row, row_type, "column");
}

}  // namespace headrace
