#include "read/table_reader.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <map>
#include <string>
#include <utility>

#include <arrow/array/util.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "format/file_format.h"
#include "metadata/schema_store.h"
#include "read/evolution.h"
#include "types/arrow_mapping.h"
#include "types/conform.h"
#include "types/conform_array.h"

namespace headrace {
namespace {

class TableReader final : public arrow::RecordBatchReader {
 public:
  TableReader(std::shared_ptr<const TableContext> table, const Splits& splits,
              std::vector<DataField> columns, int64_t limit)
      : table_(std::move(table)),
        columns_(std::move(columns)),
        schema_(ToArrowSchema(columns_)),
        rows_left_(limit) {
    for (const auto& split : splits) {
      files_.insert(files_.end(), split->files.begin(), split->files.end());
    }
    schemas_.emplace(table_->schema.id, table_->schema);
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  // An error is final: going on to the next file would silently leave rows out.
  Status ReadNext(BatchPtr* batch) override {
    *batch = nullptr;
    while (error_.ok() && !*batch && rows_left_ > 0 && !files_.empty()) {
      error_ = CatchExceptions([&] { return ReadFromFile().Value(batch); });
    }
    return error_;
  }

 private:
  // Returns null, having moved on, at the end of a file.
  Result<BatchPtr> ReadFromFile() {
    const BucketFiles::File& file = files_.front();
    if (!current_) ARROW_RETURN_NOT_OK(Open(file));
    ARROW_ASSIGN_OR_RAISE(const BatchPtr stored,
                          Blame(current_->Next(), ErrorKind::kCorruptTable, file.path));
    if (stored) {
      file_rows_ += stored->num_rows();
      const BatchPtr rows = stored->Slice(0, std::min(rows_left_, stored->num_rows()));
      rows_left_ -= rows->num_rows();
      return Annotate(Present(*rows, schemas_.at(file.schema_id).fields), file.path);
    }
    if (file_rows_ != file.row_count) {
      return Error(ErrorKind::kCorruptTable, "{}: it has {} rows instead of {}", file.path,
                   file_rows_, file.row_count);
    }
    current_.reset();
    files_.pop_front();
    return nullptr;
  }

  // Inside a file, columns go by the names that they had when it was written.
  Status Open(const BucketFiles::File& file) {
    if (!schemas_.contains(file.schema_id)) {
      ARROW_ASSIGN_OR_RAISE(TableSchema schema,
                            SchemaStore(table_->storage(), table_->path).Read(file.schema_id));
      schemas_.emplace(file.schema_id, std::move(schema));
    }
    std::vector<std::string> names;
    for (const DataField& column : columns_) {
      const DataField* stored = FindFieldById(schemas_.at(file.schema_id).fields, column.id);
      if (stored != nullptr) names.push_back(stored->name);
    }
    ARROW_ASSIGN_OR_RAISE(const std::string path, ResolveLocalPath(file.path));
    file_rows_ = 0;
    return OpenDataFile(table_->storage(), path, names).Value(&current_);
  }

  Result<BatchPtr> Present(const arrow::RecordBatch& rows,
                           const std::vector<DataField>& stored_fields) const {
    std::vector<ArrayPtr> arrays(columns_.size());
    for (int i = 0; i < std::ssize(columns_); ++i) {
      const DataField* stored = FindFieldById(stored_fields, columns_[i].id);
      ARROW_ASSIGN_OR_RAISE(
          arrays[i], Annotate(PresentColumn(rows, stored, i), "column " + Quote(columns_[i].name)));
    }
    return arrow::RecordBatch::Make(schema_, rows.num_rows(), std::move(arrays));
  }

  Result<ArrayPtr> PresentColumn(const arrow::RecordBatch& rows, const DataField* stored,
                                 int column) const {
    const auto& target = schema_->field(column)->type();
    ArrayPtr array = stored == nullptr ? nullptr : rows.GetColumnByName(stored->name);
    if (!array) {
      if (columns_[column].type.nullable()) return arrow::MakeArrayOfNull(target, rows.num_rows());
      return Error(ErrorKind::kCorruptTable, "it is NOT NULL, but the file lacks it");
    }
    const Result<ArrayPtr> canonical =
        ConformArray(array, stored->type, ToArrowType(stored->type), Origin::kDataFile);
    if (!canonical.ok()) {
      return Error(ErrorKind::kUnsupported, "the file holds it in another form: {}",
                   canonical.status().message());
    }
    return EvolveArray(*canonical, stored->type, columns_[column].type, target);
  }

  std::shared_ptr<const TableContext> table_;
  std::vector<DataField> columns_;
  std::shared_ptr<arrow::Schema> schema_;
  std::map<int64_t, TableSchema> schemas_;
  std::deque<BucketFiles::File> files_;  // The first is the one being read.
  std::shared_ptr<arrow::RecordBatchReader> current_;
  int64_t file_rows_ = 0;
  int64_t rows_left_;
  Status error_;
};

}  // namespace

std::shared_ptr<arrow::RecordBatchReader> ReadSplits(std::shared_ptr<const TableContext> table,
                                                     const Splits& splits,
                                                     std::vector<DataField> columns,
                                                     std::optional<int64_t> limit) {
  return std::make_shared<TableReader>(std::move(table), splits, std::move(columns),
                                       limit.value_or(std::numeric_limits<int64_t>::max()));
}

}  // namespace headrace
