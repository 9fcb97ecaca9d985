#include "cli/cell_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <stdexcept>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/formatting.h>
#include <arrow/util/string.h>
#include <fmt/format.h>
#include <headrace/value.h>
#include <headrace/variant.h>

#include "cli/safe_text.h"

namespace headrace::cli {
namespace {

using arrow::Type;

template <typename ArrowType>
auto ValueAt(const arrow::Array& column, int64_t row) {
  using Array = arrow::TypeTraits<ArrowType>::ArrayType;
  return static_cast<const Array&>(column).GetView(row);
}

// With a point, so that the text of a whole float is not taken for an integer when it is loaded.
template <typename Float>
std::string FloatText(Float value) {
  const std::string text = fmt::to_string(value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

int64_t FloorDiv(int64_t value, int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

// Arrow prints only some years, and DuckDB's infinity is not among them.
std::string FarTimestampText(int64_t ticks, const arrow::TimestampType& type, int64_t per_second) {
  const bool has_fraction = per_second > 1;
  const int64_t millis = has_fraction ? FloorDiv(ticks, per_second / 1000) : ticks * 1000;
  std::string text = Value(Timestamp{millis}).ToString();
  text = text.substr(0, text.find('.'));
  std::ranges::replace(text, 'T', ' ');
  if (has_fraction) {
    const int64_t fraction = ((ticks % per_second) + per_second) % per_second;
    text += "." + std::to_string(per_second + fraction).substr(1);
  }
  return type.timezone().empty() ? text : text + "Z";
}

std::string TimestampText(const arrow::Array& column, int64_t row) {
  constexpr int64_t kStartOfYear0 = -62'167'219'200;
  constexpr int64_t kStartOfYear10000 = 253'402'300'800;
  constexpr auto kTicksPerSecond = std::to_array<int64_t>({1, 1000, 1'000'000, 1'000'000'000});
  const auto& type = static_cast<const arrow::TimestampType&>(*column.type());
  const int64_t ticks = ValueAt<arrow::TimestampType>(column, row);
  const int64_t per_second = kTicksPerSecond[type.unit()];
  const int64_t seconds = FloorDiv(ticks, per_second);
  if (seconds < kStartOfYear0 || seconds >= kStartOfYear10000)
    return FarTimestampText(ticks, type, per_second);
  return arrow::internal::StringFormatter<arrow::TimestampType>(&type)(
      ticks, [](std::string_view text) { return std::string(text); });
}

template <typename Item>
std::string Bracketed(char open, int64_t begin, int64_t count, char close, const Item& item) {
  std::string text(1, open);
  for (int64_t i = begin; i < begin + count; ++i) text += (i == begin ? "" : ",") + item(i);
  return text + close;
}

template <typename ListArray>
std::string ListJson(const arrow::Array& column, int64_t row) {
  const auto& lists = static_cast<const ListArray&>(column);
  return Bracketed('[', lists.value_offset(row), lists.value_length(row), ']',
                   [&](int64_t i) { return CellJson(*lists.values(), i); });
}

std::string MapJson(const arrow::MapArray& maps, int64_t row) {
  return Bracketed('{', maps.value_offset(row), maps.value_length(row), '}', [&](int64_t i) {
    return JsonString(CellText(*maps.keys(), i)) + ":" + CellJson(*maps.items(), i);
  });
}

// A ROW may have the same Arrow type as a VARIANT, but hardly its encoding.
std::optional<std::string> VariantJson(const arrow::StructArray& structs, int64_t row) {
  const auto is_part = [&](int index, std::string_view name) {
    const arrow::Field& field = *structs.type()->field(index);
    return field.name() == name && !field.nullable() && field.type()->id() == Type::BINARY;
  };
  if (structs.num_fields() != 2 || !is_part(0, "value") || !is_part(1, "metadata")) return {};
  const Result<std::string> json =
      EncodedVariant{ValueAt<arrow::BinaryType>(*structs.field(0), row),
                     ValueAt<arrow::BinaryType>(*structs.field(1), row)}
          .ToJson();
  if (json.ok()) return PrintableJson(*json);
  if (KindOf(json.status()) == ErrorKind::kInvalidData) return {};
  throw std::length_error(json.status().message());
}

std::string StructJson(const arrow::StructArray& structs, int64_t row) {
  if (std::optional<std::string> json = VariantJson(structs, row)) return std::move(*json);
  return Bracketed('{', 0, structs.num_fields(), '}', [&](int64_t i) {
    const auto field = static_cast<int>(i);
    return JsonString(structs.type()->field(field)->name()) + ":" +
           CellJson(*structs.field(field), row);
  });
}

}  // namespace

std::string CellText(const arrow::Array& column, int64_t row) {
  switch (column.type_id()) {
    case Type::BOOL:
      return fmt::to_string(ValueAt<arrow::BooleanType>(column, row));
    case Type::INT8:
      return std::to_string(ValueAt<arrow::Int8Type>(column, row));
    case Type::INT16:
      return std::to_string(ValueAt<arrow::Int16Type>(column, row));
    case Type::INT32:
      return std::to_string(ValueAt<arrow::Int32Type>(column, row));
    case Type::INT64:
      return std::to_string(ValueAt<arrow::Int64Type>(column, row));
    case Type::FLOAT:
      return FloatText(ValueAt<arrow::FloatType>(column, row));
    case Type::DOUBLE:
      return FloatText(ValueAt<arrow::DoubleType>(column, row));
    case Type::DECIMAL128: {
      const arrow::Decimal128 unscaled(
          static_cast<const arrow::Decimal128Array&>(column).Value(row));
      return Value(
                 Decimal{unscaled, static_cast<const arrow::DecimalType&>(*column.type()).scale()})
          .ToString();
    }
    case Type::DATE32:
      return Value(Date{ValueAt<arrow::Date32Type>(column, row)}).ToString();
    case Type::TIME32:
      return Value(Time{int64_t{ValueAt<arrow::Time32Type>(column, row)} * 1'000'000}).ToString();
    case Type::TIMESTAMP:
      return TimestampText(column, row);
    case Type::STRING:
      return std::string(ValueAt<arrow::StringType>(column, row));
    case Type::LARGE_BINARY:
      return arrow::HexEncode(ValueAt<arrow::LargeBinaryType>(column, row));
    case Type::BINARY:
      return arrow::HexEncode(ValueAt<arrow::BinaryType>(column, row));
    case Type::LIST:
      return ListJson<arrow::ListArray>(column, row);
    case Type::FIXED_SIZE_LIST:
      return ListJson<arrow::FixedSizeListArray>(column, row);
    case Type::MAP:
      return MapJson(static_cast<const arrow::MapArray&>(column), row);
    default:
      return StructJson(dynamic_cast<const arrow::StructArray&>(column), row);
  }
}

std::string CellJson(const arrow::Array& column, int64_t row) {
  if (column.IsNull(row)) return "null";
  const Type::type id = column.type_id();
  const std::string text = CellText(column, row);
  const bool is_finite = arrow::is_floating(id) && text.find('n') == std::string::npos;
  const bool is_json =
      is_finite || id == Type::BOOL || arrow::is_integer(id) || arrow::is_nested(id);
  return is_json ? text : JsonString(text);
}

std::string RowJson(const arrow::RecordBatch& batch, int64_t row) {
  return Bracketed('{', 0, batch.num_columns(), '}', [&](int64_t i) {
    const auto column = static_cast<int>(i);
    return JsonString(batch.column_name(column)) + ":" + CellJson(*batch.column(column), row);
  });
}

std::string Count(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string SizeText(int64_t size_bytes) {
  if (size_bytes < 1024) return Count(size_bytes, "byte");
  constexpr auto kUnits = std::to_array<std::string_view>({"KiB", "MiB", "GiB", "TiB", "PiB"});
  double size = static_cast<double>(size_bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.1f} {}", size, kUnits[unit]);
}

}  // namespace headrace::cli
