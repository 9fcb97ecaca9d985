#include "columns/key_normalizer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/column_stats.h"
#include "options/option_keys.h"
#include "options/table_options.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// It has the bits of Java's Float.NaN and Double.NaN.
template <typename Float>
constexpr Float kOneNan = std::numeric_limits<Float>::quiet_NaN();

template <typename ArrowType>
Result<std::shared_ptr<arrow::Array>> WithOneNan(const std::shared_ptr<arrow::Array>& column) {
  using Float = ArrowType::c_type;
  const auto& values = static_cast<const arrow::NumericArray<ArrowType>&>(*column);
  const auto is_nan = [](Float value) { return std::isnan(value); };
  if (std::none_of(values.raw_values(), values.raw_values() + values.length(), is_nan))
    return column;

  arrow::NumericBuilder<ArrowType> builder;
  ARROW_RETURN_NOT_OK(builder.Reserve(values.length()));
  for (const std::optional<Float> value : values) {
    if (value) {
      builder.UnsafeAppend(is_nan(*value) ? kOneNan<Float> : *value);
    } else {
      builder.UnsafeAppendNull();
    }
  }
  return builder.Finish();
}

}  // namespace

Result<KeyNormalizer> KeyNormalizer::Of(const Schema& schema, const TableOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const ValueOptions values, options.values);
  ARROW_ASSIGN_OR_RAISE(const BucketOptions buckets, options.buckets);
  KeyNormalizer normalizer;
  const bool is_decided = values.pads_char_keys.has_value();
  normalizer.pads_ = values.pads_char_keys.value_or(false);

  const std::vector<std::string> stored_key = StoredKeyNames(schema);
  for (int i = 0; i < std::ssize(schema.fields); ++i) {
    const DataField& field = schema.fields[i];
    const auto is_in = [&](const std::vector<std::string>& key) {
      return std::ranges::count(key, field.name) > 0;
    };
    const bool has_two_forms =
        IsFloating(field.type.kind()) ||
        (field.type.kind() == TypeKind::kChar && (!is_decided || normalizer.pads_));
    if (has_two_forms &&
        (is_in(stored_key) || is_in(schema.partition_keys) || is_in(buckets.key))) {
      normalizer.columns_.push_back({i, field, is_in(stored_key) && options.file_format == "orc"});
    }
  }
  return normalizer;
}

Result<std::shared_ptr<arrow::RecordBatch>> KeyNormalizer::Normalize(
    std::shared_ptr<arrow::RecordBatch> rows, int64_t first_row_number) const {
  for (const Column& column : columns_) {
    const std::shared_ptr<arrow::Array> given = rows->column(column.position);
    if (given->type_id() == arrow::Type::NA) continue;
    const TypeKind kind = column.field.type.kind();
    ARROW_ASSIGN_OR_RAISE(const auto normal,
                          kind == TypeKind::kChar    ? Padded(column, given, first_row_number)
                          : kind == TypeKind::kFloat ? WithOneNan<arrow::FloatType>(given)
                                                     : WithOneNan<arrow::DoubleType>(given));
    if (normal == given) continue;
    ARROW_ASSIGN_OR_RAISE(
        rows, rows->SetColumn(column.position, rows->schema()->field(column.position), normal));
  }
  return rows;
}

Status KeyNormalizer::NormalizeRow(List& row) const {
  for (const Column& column : columns_) {
    const Status status = NormalizeValue(column.position, row[column.position]);
    if (!status.ok()) return Annotate(status, "column " + Quote(column.field.name));
  }
  return Status::OK();
}

Status KeyNormalizer::NormalizeValue(int position, Value& value) const {
  const auto column = std::ranges::find(columns_, position, &Column::position);
  if (column == columns_.end()) return Status::OK();
  if (auto* number = std::get_if<double>(&value); number != nullptr && std::isnan(*number)) {
    *number = kOneNan<double>;
  } else if (auto* text = std::get_if<std::string>(&value)) {
    ARROW_ASSIGN_OR_RAISE(const int64_t space_count, PaddingOf(*column, *text));
    text->append(space_count, ' ');
  }
  return Status::OK();
}

Result<int64_t> KeyNormalizer::PaddingOf(const Column& column, std::string_view text) const {
  const int32_t length = column.field.type.length();
  const int64_t space_count = length - static_cast<int64_t>(CountCodePoints(text));
  if (space_count == 0 || (pads_ && !column.is_trimmed_by_files)) return space_count;
  if (pads_) {
    return Error(ErrorKind::kInvalidData,
                 "the key {} cannot be padded to CHAR({}) in ORC files, whose readers trim it; "
                 "choose another 'file.format'",
                 Quote(text), length);
  }
  return Error(ErrorKind::kInvalidData,
               "the key {} is shorter than CHAR({}), and writers that pad it and those that do not "
               "would make two keys of it; set option '{}' to 'true' to pad with spaces, as Spark "
               "does, or to 'false' to keep it as it is, as pypaimon and Java's API do",
               Quote(text), length, kCharPaddingOption);
}

Result<std::shared_ptr<arrow::Array>> KeyNormalizer::Padded(
    const Column& column, const std::shared_ptr<arrow::Array>& values,
    int64_t first_row_number) const {
  const auto& texts = static_cast<const arrow::StringArray&>(*values);
  const std::string name = "column " + Quote(column.field.name);
  std::vector<int64_t> space_counts(texts.length());
  int64_t added_bytes = 0;
  for (int64_t row = 0; row < texts.length(); ++row) {
    if (texts.IsNull(row)) continue;
    const Status status = PaddingOf(column, texts.GetView(row)).Value(&space_counts[row]);
    if (!status.ok()) return Annotate(status, Format("{}, row {}", name, first_row_number + row));
    added_bytes += space_counts[row];
  }
  if (added_bytes == 0) return values;

  arrow::StringBuilder builder;
  ARROW_RETURN_NOT_OK(builder.Reserve(texts.length()));
  ARROW_RETURN_NOT_OK(Blame(builder.ReserveData(texts.total_values_length() + added_bytes),
                            ErrorKind::kInvalidData, name + " with its padding"));
  std::string padded;
  for (int64_t row = 0; row < texts.length(); ++row) {
    if (texts.IsNull(row)) {
      builder.UnsafeAppendNull();
    } else {
      builder.UnsafeAppend(padded.assign(texts.GetView(row)).append(space_counts[row], ' '));
    }
  }
  return builder.Finish();
}

bool IsSameKeyValue(const Value& one, const Value& other) {
  if (one.is_null() || other.is_null()) return one.is_null() == other.is_null();
  return !ValueLess(one, other) && !ValueLess(other, one);
}

}  // namespace headrace
