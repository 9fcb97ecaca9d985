#include "columns/row_builder.h"

#include <utility>

#include <arrow/builder.h>
#include <arrow/record_batch.h>

#include "columns/scalar_cast.h"
#include "types/arrow_mapping.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// The builder's own Append makes a virtual call to learn whether it has room.
template <typename Builder, typename Number>
Status AppendNumber(arrow::ArrayBuilder& builder, Number number) {
  if (builder.ArrayBuilder::length() == builder.capacity()) ARROW_RETURN_NOT_OK(builder.Reserve(1));
  static_cast<Builder&>(builder).UnsafeAppend(static_cast<Builder::value_type>(number));
  return Status::OK();
}

Status AppendValue(const Value& value, const DataType& type, arrow::ArrayBuilder& builder);

Status AppendEach(const List& values, const DataType& type, arrow::ArrayBuilder& builder) {
  for (const Value& value : values) ARROW_RETURN_NOT_OK(AppendValue(value, type, builder));
  return Status::OK();
}

Status AppendValue(const Value& value, const DataType& type, arrow::ArrayBuilder& builder) {
  if (value.is_null()) return builder.AppendNull();
  const std::vector<DataField>& children = type.children();
  switch (type.kind()) {
    case TypeKind::kBoolean:
      return AppendNumber<arrow::BooleanBuilder>(builder, std::get<bool>(value));
    case TypeKind::kTinyInt:
      return AppendNumber<arrow::Int8Builder>(builder, std::get<int64_t>(value));
    case TypeKind::kSmallInt:
      return AppendNumber<arrow::Int16Builder>(builder, std::get<int64_t>(value));
    case TypeKind::kInt:
      return AppendNumber<arrow::Int32Builder>(builder, std::get<int64_t>(value));
    case TypeKind::kBigInt:
      return AppendNumber<arrow::Int64Builder>(builder, std::get<int64_t>(value));
    case TypeKind::kFloat:
      return AppendNumber<arrow::FloatBuilder>(builder, std::get<double>(value));
    case TypeKind::kDouble:
      return AppendNumber<arrow::DoubleBuilder>(builder, std::get<double>(value));
    case TypeKind::kDecimal:
      return static_cast<arrow::Decimal128Builder&>(builder).Append(
          std::get<Decimal>(value).unscaled);
    case TypeKind::kDate:
      return AppendNumber<arrow::Date32Builder>(builder, std::get<Date>(value).days_since_epoch);
    case TypeKind::kTime:
      return AppendNumber<arrow::Time32Builder>(
          builder, std::get<Time>(value).nanos_of_day / kNanosPerMilli);
    case TypeKind::kTimestamp:
    case TypeKind::kZonedTimestamp:
      return AppendNumber<arrow::TimestampBuilder>(
          builder,
          NanosSinceEpoch(std::get<Timestamp>(value)) / (1'000'000'000 / TicksPerSecond(type)));
    case TypeKind::kChar:
    case TypeKind::kVarChar:
    case TypeKind::kBinary:
    case TypeKind::kVarBinary:
    case TypeKind::kBlob: {
      const std::string& bytes =
          IsText(type.kind()) ? std::get<std::string>(value) : std::get<Bytes>(value).data;
      return static_cast<arrow::BinaryBuilder&>(builder).Append(bytes);
    }
    case TypeKind::kArray: {
      auto& lists = static_cast<arrow::ListBuilder&>(builder);
      ARROW_RETURN_NOT_OK(lists.Append());
      return AppendEach(std::get<List>(value), children[0].type, *lists.value_builder());
    }
    case TypeKind::kVector: {
      auto& vectors = static_cast<arrow::FixedSizeListBuilder&>(builder);
      ARROW_RETURN_NOT_OK(vectors.Append());
      return AppendEach(std::get<List>(value), children[0].type, *vectors.value_builder());
    }
    case TypeKind::kMap:
    case TypeKind::kMultiset: {
      auto& maps = static_cast<arrow::MapBuilder&>(builder);
      const auto& entries = std::get<Entries>(value);
      ARROW_RETURN_NOT_OK(maps.Append());
      ARROW_RETURN_NOT_OK(AppendEach(entries.keys, children[0].type, *maps.key_builder()));
      return AppendEach(entries.values, children[1].type, *maps.item_builder());
    }
    case TypeKind::kRow:
    case TypeKind::kVariant: {
      auto& structs = static_cast<arrow::StructBuilder&>(builder);
      for (int i = 0; i < std::ssize(children); ++i) {
        ARROW_RETURN_NOT_OK(
            AppendValue(std::get<List>(value)[i], children[i].type, *structs.field_builder(i)));
      }
      return structs.Append();
    }
  }
  return TypeMismatch(*builder.type(), type);
}

}  // namespace

Result<std::shared_ptr<arrow::Array>> ArrayOfValues(const List& values, const DataType& type) {
  ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(ToArrowType(type)));
  ARROW_RETURN_NOT_OK(AppendEach(values, type, *builder));
  return builder->Finish();
}

RowBuilder::RowBuilder(std::vector<DataField> fields)
    : fields_(std::move(fields)), schema_(ToArrowSchema(fields_)) {}
RowBuilder::RowBuilder(RowBuilder&&) noexcept = default;
RowBuilder& RowBuilder::operator=(RowBuilder&&) noexcept = default;
RowBuilder::~RowBuilder() = default;

Status RowBuilder::Append(const List& row) {
  for (int i = 0; i < std::ssize(fields_); ++i) {
    if (i == std::ssize(columns_)) {
      ARROW_ASSIGN_OR_RAISE(auto column, arrow::MakeBuilder(schema_->field(i)->type()));
      columns_.push_back(std::move(column));
    }
    ARROW_RETURN_NOT_OK(AppendValue(row[i], fields_[i].type, *columns_[i]));
  }
  ++row_count_;
  return Status::OK();
}

Result<std::shared_ptr<arrow::RecordBatch>> RowBuilder::Finish() {
  if (row_count_ == 0) return arrow::RecordBatch::MakeEmpty(schema_);
  arrow::ArrayVector arrays(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(arrays[i], columns_[i]->Finish());
  }
  return arrow::RecordBatch::Make(schema_, std::exchange(row_count_, 0), std::move(arrays));
}

}  // namespace headrace
