#include "format/parquet/picker.h"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/util/decimal.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "base/error.h"
#include "base/memory.h"

namespace headrace {

class ParquetPicker::Column {
 public:
  virtual ~Column() = default;
  virtual Result<ArrayPtr> Pick(std::span<const int64_t> positions) = 0;
};

namespace {

// Decodes a few values at a time, so that they stay in the processor's cache. Those of a byte array
// point into their page.
template <typename Physical, typename Builder>
class TypedColumn final : public ParquetPicker::Column {
 public:
  TypedColumn(parquet::ParquetFileReader& file, int leaf, const ArrowTypePtr& type)
      : file_(&file), leaf_(leaf), builder_(type, DataPool()) {}

  Result<ArrayPtr> Pick(std::span<const int64_t> positions) override {
    for (const int64_t position : positions) {
      while (position >= end_) ARROW_RETURN_NOT_OK(DecodeTowards(position));
      const int64_t row = position - begin_;
      if (!has_nulls_) {
        ARROW_RETURN_NOT_OK(Append(values_[row]));
        continue;
      }
      // Nulls have a level but no value.
      for (; counted_rows_ < row; ++counted_rows_)
        counted_values_ += levels_[counted_rows_] != 0 ? 1 : 0;
      ARROW_RETURN_NOT_OK(levels_[row] == 0 ? builder_.AppendNull()
                                            : Append(values_[counted_values_]));
    }
    return builder_.Finish();
  }

 private:
  using Stored = Physical::c_type;
  static constexpr int64_t kRowsAtOnce = 1024;

  Status DecodeTowards(int64_t position) {
    if (position >= row_group_end_) ARROW_RETURN_NOT_OK(OpenRowGroupOf(position));
    int64_t value_count = 0;
    const int64_t row_count =
        reader_->ReadBatch(kRowsAtOnce, levels_.data(), nullptr, values_.data(), &value_count);
    if (row_count == 0) return Error(ErrorKind::kCorruptTable, "a column lacks rows");
    has_nulls_ = value_count < row_count;
    begin_ = std::exchange(end_, end_ + row_count);
    counted_rows_ = counted_values_ = 0;
    return Status::OK();
  }

  Status OpenRowGroupOf(int64_t position) {
    const auto metadata = file_->metadata();
    while (position >= row_group_end_) {
      if (++row_group_ >= metadata->num_row_groups())
        return Error(ErrorKind::kCorruptTable, "it lacks row {}", position);
      end_ = row_group_end_;
      row_group_end_ += metadata->RowGroup(row_group_)->num_rows();
    }
    reader_ = std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(
        file_->RowGroup(row_group_)->Column(leaf_));
    return Status::OK();
  }

  Status Append(const Stored& value) {
    if constexpr (std::is_same_v<Stored, parquet::ByteArray>) {
      return builder_.Append(value.ptr, static_cast<int32_t>(value.len));
    } else if constexpr (std::is_same_v<Stored, parquet::FixedLenByteArray>) {
      ARROW_ASSIGN_OR_RAISE(const auto decimal, arrow::Decimal128::FromBigEndian(
                                                    value.ptr, reader_->descr()->type_length()));
      return builder_.Append(decimal);
    } else if constexpr (std::is_same_v<Builder, arrow::Decimal128Builder>) {
      return builder_.Append(arrow::Decimal128(value));
    } else {
      return builder_.Append(static_cast<Builder::value_type>(value));
    }
  }

  parquet::ParquetFileReader* file_;
  int leaf_;
  Builder builder_;
  int row_group_ = -1;
  int64_t row_group_end_ = 0;
  std::shared_ptr<parquet::TypedColumnReader<Physical>> reader_;

  // The rows from `begin_` to `end_` are decoded.
  int64_t begin_ = 0;
  int64_t end_ = 0;
  bool has_nulls_ = false;
  std::array<int16_t, kRowsAtOnce> levels_ = {};
  std::array<Stored, kRowsAtOnce> values_ = {};
  int64_t counted_rows_ = 0;  // The first so many of those rows have `counted_values_` values.
  int64_t counted_values_ = 0;
};

// Null unless the file stores the column as that physical type.
template <typename Physical, typename Builder>
std::unique_ptr<ParquetPicker::Column> MakeTyped(parquet::ParquetFileReader& file, int leaf,
                                                 const ArrowTypePtr& type) {
  const parquet::ColumnDescriptor& column = *file.metadata()->schema()->Column(leaf);
  if (column.physical_type() != Physical::type_num || column.max_repetition_level() > 0)
    return nullptr;
  return std::make_unique<TypedColumn<Physical, Builder>>(file, leaf, type);
}

std::unique_ptr<ParquetPicker::Column> MakeColumn(parquet::ParquetFileReader& file, int leaf,
                                                  const ArrowTypePtr& type) {
  switch (type->id()) {
    case arrow::Type::BOOL:
      return MakeTyped<parquet::BooleanType, arrow::BooleanBuilder>(file, leaf, type);
    case arrow::Type::INT8:
      return MakeTyped<parquet::Int32Type, arrow::Int8Builder>(file, leaf, type);
    case arrow::Type::INT16:
      return MakeTyped<parquet::Int32Type, arrow::Int16Builder>(file, leaf, type);
    case arrow::Type::INT32:
      return MakeTyped<parquet::Int32Type, arrow::Int32Builder>(file, leaf, type);
    case arrow::Type::INT64:
      return MakeTyped<parquet::Int64Type, arrow::Int64Builder>(file, leaf, type);
    case arrow::Type::FLOAT:
      return MakeTyped<parquet::FloatType, arrow::FloatBuilder>(file, leaf, type);
    case arrow::Type::DOUBLE:
      return MakeTyped<parquet::DoubleType, arrow::DoubleBuilder>(file, leaf, type);
    case arrow::Type::DATE32:
      return MakeTyped<parquet::Int32Type, arrow::Date32Builder>(file, leaf, type);
    case arrow::Type::TIME32:
      return MakeTyped<parquet::Int32Type, arrow::Time32Builder>(file, leaf, type);
    case arrow::Type::TIMESTAMP:
      return MakeTyped<parquet::Int64Type, arrow::TimestampBuilder>(file, leaf, type);
    case arrow::Type::STRING:
      return MakeTyped<parquet::ByteArrayType, arrow::StringBuilder>(file, leaf, type);
    case arrow::Type::BINARY:
      return MakeTyped<parquet::ByteArrayType, arrow::BinaryBuilder>(file, leaf, type);
    case arrow::Type::DECIMAL128:
      if (auto column = MakeTyped<parquet::Int32Type, arrow::Decimal128Builder>(file, leaf, type))
        return column;
      if (auto column = MakeTyped<parquet::Int64Type, arrow::Decimal128Builder>(file, leaf, type))
        return column;
      return MakeTyped<parquet::FLBAType, arrow::Decimal128Builder>(file, leaf, type);
    default:
      return nullptr;
  }
}

}  // namespace

ParquetPicker::ParquetPicker(std::shared_ptr<arrow::Schema> schema) : schema_(std::move(schema)) {}
ParquetPicker::~ParquetPicker() = default;

std::unique_ptr<ParquetPicker> ParquetPicker::Make(parquet::ParquetFileReader& file,
                                                   const std::vector<int>& leaves,
                                                   std::shared_ptr<arrow::Schema> schema) {
  if (std::ssize(leaves) != schema->num_fields()) return nullptr;
  std::unique_ptr<ParquetPicker> picker(new ParquetPicker(std::move(schema)));
  for (int i = 0; i < std::ssize(leaves); ++i) {
    if (!picker->columns_.emplace_back(
            MakeColumn(file, leaves[i], picker->schema_->field(i)->type())))
      return nullptr;
  }
  return picker;
}

Result<BatchPtr> ParquetPicker::Pick(std::span<const int64_t> positions, WorkerPool& pool) {
  std::vector<ArrayPtr> arrays(columns_.size());
  ARROW_RETURN_NOT_OK(pool.ParallelFor(columns_.size(), [&](size_t i) {
    return CatchExceptions([&] { return columns_[i]->Pick(positions).Value(&arrays[i]); });
  }));
  return arrow::RecordBatch::Make(schema_, std::ssize(positions), std::move(arrays));
}

}  // namespace headrace
