#include "types/default_values.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>

#include "base/error.h"
#include "base/pod_vector.h"
#include "base/text.h"
#include "types/decimals.h"
#include "types/java_cast.h"
#include "types/row_builder.h"
#include "types/type_traits.h"

namespace headrace {

namespace {

std::string Unquoted(const std::string& text) {
  const bool is_quoted = text.size() > 1 && text.starts_with('\'') && text.ends_with('\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

bool IsExact(std::string_view text, const DataType& type) {
  const TypeKind kind = type.kind();
  if (IsText(kind)) return std::cmp_less_equal(CountCodePoints(text), type.length());
  if (IsBinary(kind)) return std::ssize(text) <= type.length();
  if (IsInteger(kind) || kind == TypeKind::kDecimal) {
    return ScaleNumber(text, type.scale()).value_or(ScaledNumber()).is_exact;
  }
  const size_t point = text.find('.');
  if ((!IsTimestamp(kind) && kind != TypeKind::kTime) || point == std::string_view::npos)
    return true;
  const size_t digits = kind == TypeKind::kTime ? 3 : type.precision();
  return text.find_first_not_of('0', point + 1 + digits) == std::string_view::npos;
}

Result<Value> DefaultValueOf(const DataField& field, const Options& options) {
  if (!field.default_value) return Value();
  const std::string column = "column " + Quote(field.name);
  if (!IsScalar(field.type.kind())) {
    return Error(ErrorKind::kUnsupported, "{}: a default value of {} is not supported", column,
                 field.type.ToString());
  }
  const std::string text = Unquoted(*field.default_value);
  ARROW_ASSIGN_OR_RAISE(const JavaCast cast,
                        JavaCast::Make(*DataType::Parse("STRING"), field.type, options));
  Value value = cast(text).ValueOr(Value());
  if (!value.is_null()) return value;
  return Error(ErrorKind::kInvalidArgument, "{}: the default value {} is not a value of {}", column,
               Quote(text), field.type.WithNullable(true).ToString());
}

}  // namespace

Status CheckDefaultIsExact(const DataField& field) {
  if (!field.default_value || IsExact(Unquoted(*field.default_value), field.type))
    return Status::OK();
  return Error(ErrorKind::kInvalidArgument, "the default value {} does not fit {} exactly",
               Quote(*field.default_value), field.type.WithNullable(true).ToString());
}

Result<DefaultValues> DefaultValues::Of(const Schema& schema,
                                        const std::vector<RowLimits>& limits) {
  DefaultValues result;
  result.arrays_.resize(schema.fields.size());
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    const DataField& field = schema.fields[i];
    ARROW_ASSIGN_OR_RAISE(const Value value, DefaultValueOf(field, schema.options));
    if (value.is_null()) continue;
    ARROW_ASSIGN_OR_RAISE(result.arrays_[i], ArrayOfValues(List(1, value), field.type));
    ARROW_RETURN_NOT_OK(Annotate(limits[i].CheckColumn(*result.arrays_[i], field.type),
                                 "the default value of column " + Quote(field.name)));
    result.defaults_.push_back({i, field.name, value});
  }
  return result;
}

Result<ArrayPtr> DefaultValues::FillColumn(const ArrayPtr& values, size_t column) const {
  if (!ArrayOf(column) || values->null_count() == 0) return values;
  const int64_t length = values->length();
  PodVector<int64_t> indices;
  for (int64_t i = 0; i < length; ++i) indices.Push(values->IsValid(i) ? i : length);
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr both, arrow::Concatenate({values, arrays_[column]}));
  return arrow::compute::Take(*both, arrow::Int64Array(length, indices.Release()));
}

void DefaultValues::CompleteRow(Value& row) const {
  auto* entries = std::get_if<Entries>(&row);
  for (const Default& column : defaults_) {
    if (entries != nullptr &&
        std::ranges::find(entries->keys, column.name) == entries->keys.end()) {
      entries->keys.push_back(column.name);
      entries->values.push_back(column.value);
    }
  }
}

void DefaultValues::FillRow(List& row) const {
  for (const Default& column : defaults_) {
    if (row[column.column].is_null()) row[column.column] = column.value;
  }
}

}  // namespace headrace
