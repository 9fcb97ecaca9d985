#include "ingest/csv_rows.h"

#include <utility>

#include <arrow/builder.h>

#include "base/error.h"
#include "base/worker_pool.h"
#include "ingest/cell_parsing.h"
#include "ingest/csv_splitter.h"
#include "types/arrow_mapping.h"
#include "types/conform.h"
#include "types/layouts.h"
#include "types/table_schema.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// One column of one block.
class ColumnParser {
 public:
  ColumnParser(const CsvBlock& block, int column, const DataField& field)
      : block_(&block), column_(column), field_(&field), arrow_type_(ToArrowType(field.type)) {}

  Result<ArrayPtr> Parse() const {
    const DataType& type = field_->type;
    switch (type.kind()) {
      case TypeKind::kBoolean:
        return Parse<arrow::BooleanBuilder>(ParseBoolean);
      case TypeKind::kTinyInt:
        return Parse<arrow::Int8Builder>(ParseSigned<int8_t>);
      case TypeKind::kSmallInt:
        return Parse<arrow::Int16Builder>(ParseSigned<int16_t>);
      case TypeKind::kInt:
        return Parse<arrow::Int32Builder>(ParseSigned<int32_t>);
      case TypeKind::kBigInt:
        return Parse<arrow::Int64Builder>(ParseSigned<int64_t>);
      case TypeKind::kFloat:
        return Parse<arrow::FloatBuilder>(ParseSigned<float>);
      case TypeKind::kDouble:
        return Parse<arrow::DoubleBuilder>(ParseSigned<double>);
      case TypeKind::kDecimal:
        return Parse<arrow::Decimal128Builder>(
            [&](std::string_view text) { return ParseDecimal(text, type.scale()); });
      case TypeKind::kDate:
        return Parse<arrow::Date32Builder>(ParseDate);
      case TypeKind::kTime:
        return Parse<arrow::Time32Builder>(ParseTimeMillis);
      case TypeKind::kTimestamp:
      case TypeKind::kZonedTimestamp:
        return Parse<arrow::TimestampBuilder>([&](std::string_view text) {
          return ParseTimestamp(text, static_cast<const arrow::TimestampType&>(*arrow_type_).unit(),
                                type.kind() == TypeKind::kZonedTimestamp);
        });
      default:
        return CopyText();
    }
  }

 private:
  template <typename Builder, typename ParseCell>
  Result<ArrayPtr> Parse(const ParseCell& parse) const {
    Builder builder(arrow_type_, arrow::default_memory_pool());
    ARROW_RETURN_NOT_OK(builder.Reserve(block_->row_count()));
    ARROW_RETURN_NOT_OK(block_->ForEachCell(column_, [&](const CsvCell& cell) {
      const std::string_view text = Trim(cell.text);
      if (text.empty()) return builder.AppendNull();
      const auto value = parse(text);
      if (!value) {
        return Error(ErrorKind::kInvalidData, "column {}, row {}: {} is not a value of {}",
                     Quote(field_->name), cell.row_number, Quote(cell.text),
                     field_->type.WithNullable(true).ToString());
      }
      builder.UnsafeAppend(*value);
      return Status::OK();
    }));
    return builder.Finish();
  }

  Result<ArrayPtr> CopyText() const {
    arrow::StringBuilder builder;
    ARROW_RETURN_NOT_OK(block_->ForEachCell(column_, [&](const CsvCell& cell) {
      return cell.text.empty() && !cell.quoted ? builder.AppendNull() : builder.Append(cell.text);
    }));
    return builder.Finish();
  }

  const CsvBlock* block_;
  int column_;
  const DataField* field_;
  std::shared_ptr<arrow::DataType> arrow_type_;
};

class CsvRows final : public InputRows {
 public:
  CsvRows(CsvSplitter splitter, std::vector<DataField> fields, std::shared_ptr<WorkerPool> pool)
      : splitter_(std::move(splitter)),
        fields_(std::move(fields)),
        schema_(ToArrowSchema(fields_)),
        pool_(std::move(pool)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  double fraction_read() const override { return splitter_.fraction_read(); }

  Status ReadNext(BatchPtr* batch) override {
    *batch = nullptr;
    ARROW_ASSIGN_OR_RAISE(const CsvBlock block, splitter_.Next());
    if (block.row_count() == 0) return Status::OK();
    std::vector<ArrayPtr> columns(fields_.size());
    ARROW_RETURN_NOT_OK(pool_->ParallelFor(columns.size(), [&](size_t i) {
      return ColumnParser(block, static_cast<int>(i), fields_[i]).Parse().Value(&columns[i]);
    }));
    *batch = arrow::RecordBatch::Make(schema_, block.row_count(), std::move(columns));
    return Status::OK();
  }

 private:
  CsvSplitter splitter_;
  std::vector<DataField> fields_;  // In the order of the file.
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<WorkerPool> pool_;
};

}  // namespace

Result<std::shared_ptr<InputRows>> OpenCsvRows(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                               const std::vector<DataField>& table,
                                               int64_t first_row_number) {
  ARROW_ASSIGN_OR_RAISE(CsvSplitter splitter, CsvSplitter::Open(std::move(file)));
  splitter.CountFrom(first_row_number);
  std::vector<DataField> fields;
  for (const std::string& name : splitter.header()) {
    const std::optional<int> index = FindField(table, name);
    if (!index) return Error(ErrorKind::kInvalidData, "column {} is not in the table", Quote(name));
    const DataType& type = table[*index].type;
    if (type.kind() == TypeKind::kBlob) {
      return Error(
          ErrorKind::kInvalidData,
          "column {} is a BLOB; if its cells are paths of files, say so with --blob-column",
          Quote(name));
    }
    if (!IsScalar(type.kind()) || IsBinary(type.kind())) {
      return Error(ErrorKind::kUnsupported, "column {} is {}, which cannot be loaded from CSV",
                   Quote(name), type.ToString());
    }
    fields.push_back(table[*index]);
  }
  ARROW_ASSIGN_OR_RAISE(auto pool, WorkerPool::Shared());
  return std::make_shared<CsvRows>(std::move(splitter), std::move(fields), std::move(pool));
}

}  // namespace headrace
