#include "read/table_reader.h"

#include <limits>
#include <set>
#include <utility>

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>

#include "base/error.h"
#include "base/text.h"
#include "format/file_format.h"
#include "read/evolution.h"
#include "types/arrow_mapping.h"
#include "types/conform.h"
#include "types/conform_array.h"
#include "types/row_builder.h"

namespace headrace {
namespace {

// The rows of one file that match a query, as a view has them.
class FileScan {
 public:
  /// All must outlive the scan.
  FileScan(const TableView& view, const List& partition, const BucketFiles::File& file,
           const Query& query)
      : view_(&view),
        partition_(&partition),
        file_(&file),
        query_(&query),
        needed_(query.columns.begin(), query.columns.end()) {
    if (query.filter)
      needed_.insert(query.filter->columns().begin(), query.filter->columns().end());
  }
  FileScan(const FileScan&) = delete;
  FileScan& operator=(const FileScan&) = delete;

  // Inside a file, columns go by the names that they had when it was written.
  Status Open(const std::vector<DataField>& stored_fields) {
    for (const int column : needed_) {
      const DataField& field = view_->fields[column];
      const DataField* stored = FindFieldById(stored_fields, field.id);
      if (stored != nullptr) stored_.push_back(*stored);
      // Casts lead from older types to newer ones. The way back could change values.
      if (file_->schema_id > view_->schema_id &&
          !(stored != nullptr ? CanShowAs(stored->type, field.type) : field.type.nullable())) {
        return Error(ErrorKind::kInvalidState,
                     "column {} has changed since this handle was opened; open the table again",
                     Quote(field.name));
      }
    }
    ReadRequest request{stored_, view_->table->schema.options};
    if (query_->filter) request.wants_part = std::bind_front(&FileScan::WantsPart, this);
    ARROW_ASSIGN_OR_RAISE(const std::string path, ResolveLocalPath(file_->path));
    return OpenDataFile(view_->table->storage(), path, std::move(request)).Value(&rows_);
  }

  /// Null at the end. A batch may be empty.
  Result<BatchPtr> Next(const std::shared_ptr<arrow::Schema>& schema) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr stored,
                          Blame(CatchExceptions([&] { return rows_->Next(); }),
                                ErrorKind::kCorruptTable, file_->path));
    row_count_ += stored ? stored->num_rows() : 0;
    if (stored ? row_count_ > file_->row_count : row_count_ != file_->row_count) {
      return Error(ErrorKind::kCorruptTable, "{}: it has {} rows than its manifest's {}",
                   file_->path, row_count_ > file_->row_count ? "more" : "fewer", file_->row_count);
    }
    if (!stored) return nullptr;
    return Annotate(Present(*stored, schema), file_->path);
  }

 private:
  bool WantsPart(int64_t row_count, const std::vector<ColumnStats>& stats) {
    const bool is_wanted = query_->filter.value().MayMatch([&](int column) {
      return RangeInFile(view_->fields[column], stored_, stats, row_count, file_->path);
    });
    row_count_ += is_wanted ? 0 : row_count;
    return is_wanted;
  }

  Result<BatchPtr> Present(const arrow::RecordBatch& rows,
                           const std::shared_ptr<arrow::Schema>& schema) const {
    std::vector<ArrayPtr> arrays(view_->fields.size());
    for (const int column : needed_) {
      const DataField& field = view_->fields[column];
      ARROW_ASSIGN_OR_RAISE(arrays[column],
                            Annotate(PresentColumn(rows, field), "column " + Quote(field.name)));
    }
    std::vector<ArrayPtr> chosen;
    chosen.reserve(query_->columns.size());
    for (const int column : query_->columns) chosen.push_back(arrays[column]);
    if (!query_->filter)
      return arrow::RecordBatch::Make(schema, rows.num_rows(), std::move(chosen));

    ARROW_ASSIGN_OR_RAISE(const ArrayPtr passes, query_->filter->Match(arrays, rows.num_rows()));
    const int64_t row_count = static_cast<const arrow::BooleanArray&>(*passes).true_count();
    for (ArrayPtr& array : chosen) {
      if (row_count == rows.num_rows()) break;
      ARROW_ASSIGN_OR_RAISE(const arrow::Datum kept, arrow::compute::Filter(array, passes));
      array = kept.make_array();
    }
    return arrow::RecordBatch::Make(schema, row_count, std::move(chosen));
  }

  Result<ArrayPtr> PresentColumn(const arrow::RecordBatch& rows, const DataField& field) const {
    const ArrowTypePtr target = ToArrowType(field.type);
    const DataField* stored = FindFieldById(stored_, field.id);
    if (stored == nullptr) return arrow::MakeArrayOfNull(target, rows.num_rows());
    const ArrayPtr array = rows.GetColumnByName(stored->name);
    if (!array) return StandIn(field, rows.num_rows());
    const Result<ArrayPtr> canonical =
        ConformArray(array, stored->type, ToArrowType(stored->type), Origin::kDataFile);
    if (!canonical.ok()) {
      return Error(ErrorKind::kUnsupported, "the file holds it in another form: {}",
                   canonical.status().message());
    }
    return EvolveArray(*canonical, stored->type, field.type, target, view_->table->schema.options);
  }

  // Files that Paimon took over from Hive lack their partition keys, and may lack other columns.
  Result<ArrayPtr> StandIn(const DataField& field, int64_t row_count) const {
    const std::vector<DataField>& key = view_->table->partitions.key().fields;
    const DataField* in_key = FindFieldById(key, field.id);
    if (in_key == nullptr && !field.type.nullable()) {
      return Error(ErrorKind::kCorruptTable, "it is NOT NULL, but the file lacks it");
    }
    const Value value = in_key != nullptr ? (*partition_)[in_key - key.data()] : Value();
    return ArrayOfValues(List(row_count, value), field.type);
  }

  const TableView* view_;
  const List* partition_;
  const BucketFiles::File* file_;
  const Query* query_;
  std::set<int> needed_;
  std::vector<DataField> stored_;  // Those of the needed columns that the file's schema has.
  FileRows rows_;
  int64_t row_count_ = 0;  // Read or skipped.
};

class TableReader final : public arrow::RecordBatchReader {
 public:
  TableReader(TableView view, Splits splits, Query query)
      : view_(std::move(view)),
        splits_(std::move(splits)),
        query_(std::move(query)),
        rows_left_(query_.limit.value_or(std::numeric_limits<int64_t>::max())) {
    std::vector<DataField> fields;
    fields.reserve(query_.columns.size());
    for (const int column : query_.columns) fields.push_back(view_.fields[column]);
    schema_ = ToArrowSchema(fields);
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  // An error is final: going on to the next file would silently leave rows out.
  Status ReadNext(BatchPtr* batch) override {
    *batch = nullptr;
    while (error_.ok() && !*batch && rows_left_ > 0 && split_ < splits_.size()) {
      error_ = CatchExceptions([&] { return Step().Value(batch); });
    }
    return error_;
  }

 private:
  // Returns null if the step gave no rows.
  Result<BatchPtr> Step() {
    const BucketFiles& split = *splits_[split_];
    if (!scan_) {
      const TableView& view = split.fallback ? *split.fallback : view_;
      const BucketFiles::File& file = split.files[file_];
      ARROW_ASSIGN_OR_RAISE(const auto* stored, stored_fields_.Of(*view.table, file.schema_id));
      scan_ = std::make_unique<FileScan>(view, split.partition, file, query_);
      ARROW_RETURN_NOT_OK(scan_->Open(*stored));
    }
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, scan_->Next(schema_));
    if (!rows) {
      scan_.reset();
      file_ = (file_ + 1) % split.files.size();
      split_ += file_ == 0 ? 1 : 0;
      return nullptr;
    }
    const int64_t row_count = std::min(rows_left_, rows->num_rows());
    rows_left_ -= row_count;
    return row_count == 0 ? nullptr : rows->Slice(0, row_count);
  }

  TableView view_;
  Splits splits_;
  Query query_;
  std::shared_ptr<arrow::Schema> schema_;
  StoredFields stored_fields_;
  size_t split_ = 0;
  size_t file_ = 0;
  std::unique_ptr<FileScan> scan_;
  int64_t rows_left_;
  Status error_;
};

}  // namespace

std::shared_ptr<arrow::RecordBatchReader> ReadSplits(TableView view, Splits splits, Query query) {
  return std::make_shared<TableReader>(std::move(view), std::move(splits), std::move(query));
}

}  // namespace headrace
