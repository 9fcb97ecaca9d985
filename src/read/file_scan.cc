#include "read/file_scan.h"

#include <functional>
#include <set>
#include <utility>

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "columns/conform_array.h"
#include "columns/keep_rows.h"
#include "columns/row_builder.h"
#include "format/file_format.h"
#include "format/parquet/reader.h"
#include "format/stored_fields.h"
#include "metadata/file_names.h"
#include "metadata/partition_key.h"
#include "metadata/stored_paths.h"
#include "read/evolution.h"
#include "read/part_ranges.h"
#include "schema/placement.h"
#include "types/arrow_mapping.h"
#include "types/system_fields.h"

namespace headrace {
namespace {

// A ROW keeps at least one field, which tells where the ROW itself is null.
DataType WithoutFields(const DataType& type, const std::set<int32_t>& ids) {
  if (type.kind() != TypeKind::kRow) return type;
  std::vector<DataField> kept;
  for (DataField field : type.children()) {
    field.type = WithoutFields(field.type, ids);
    if (!ids.contains(field.id)) kept.push_back(std::move(field));
  }
  return kept.empty() ? type : WithChildren(type, std::move(kept));
}

class FileScan final : public FileSource {
 public:
  FileScan(const ScanContext& context, const FileGroup::File& file, const std::vector<int>& columns,
           WantedRows wanted)
      : context_(context),
        file_(&file),
        wanted_(std::move(wanted)),
        fields_(context.FieldsAt(columns)),
        schema_(ToArrowSchema(fields_)) {}

  // Inside a file, columns go by the names that they had when it was written.
  Status Open() {
    ARROW_ASSIGN_OR_RAISE(const auto* all, context_.stored_schemas->Of(table(), file_->schema_id));
    for (const DataField& field : fields_) {
      const DataField* stored =
          IsSystemField(field) ? &field : FindFieldById(all->fields, field.id);
      if (stored != nullptr) stored_.push_back(*stored);
      // Casts lead from older types to newer ones. The way back could change values.
      if (file_->schema_id > context_.view->schema_id &&
          !(stored != nullptr ? CanShowAs(stored->type, field.type) : field.type.nullable())) {
        return Error(ErrorKind::kInvalidState,
                     "column {} has changed since this handle was opened; open the table again",
                     Quote(field.name));
      }
    }
    ReadRequest request{
        .columns = {}, .zones = table().options.zones, .batch_bytes = context_.batch_bytes};
    if (context_.unneeded != nullptr) {
      request.map_keys = context_.unneeded->map_keys;
      if (IsColumnar(file_->path)) {
        for (DataField& field : stored_)
          field.type = WithoutFields(field.type, context_.unneeded->row_fields);
      }
    }
    std::ranges::transform(stored_, std::back_inserter(request.columns), AsStoredInline);
    if (wanted_.rows || wanted_.filter != nullptr || wanted_.parts)
      request.choose_rows = std::bind_front(&FileScan::ChooseRows, this);
    request.note_skipped = [this](int64_t row_count) { row_count_ += row_count; };
    ARROW_ASSIGN_OR_RAISE(const std::string path, ResolveStoredPath(table(), file_->path));
    return OpenDataFile(table().storage(), path, std::move(request)).Value(&rows_);
  }

  Result<BatchPtr> Next() override {
    while (!wanted_.rows || wanted_.rows->Overlaps({row_count_, file_->rows.size()})) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr stored, NextStored());
      if (!stored) break;
      if (!wanted_.rows || wanted_.rows->Overlaps({row_count_ - stored->num_rows(), row_count_}))
        return Present(*stored);
    }
    return nullptr;
  }

  int64_t position() const override { return row_count_; }

  /// Null unless the file is Parquet, and its columns are of plain types.
  std::unique_ptr<ParquetPicker> NewPicker() const {
    auto* parquet = dynamic_cast<ParquetStream*>(rows_.get());
    return parquet != nullptr ? parquet->NewPicker() : nullptr;
  }

  /// The view's columns of rows as the file stores them.
  Result<BatchPtr> Present(const arrow::RecordBatch& stored) const {
    std::vector<ArrayPtr> arrays(fields_.size());
    for (int i = 0; i < std::ssize(fields_); ++i) {
      ARROW_ASSIGN_OR_RAISE(arrays[i],
                            Annotate(PresentColumn(stored, i),
                                     Format("{}: column {}", file_->path, Quote(fields_[i].name))));
    }
    return arrow::RecordBatch::Make(schema_, stored.num_rows(), std::move(arrays));
  }

 private:
  const TableContext& table() const { return *context_.view->table; }

  Result<BatchPtr> NextStored() {
    ARROW_ASSIGN_OR_RAISE(BatchPtr stored, Blame(CatchExceptions([&] { return rows_->Next(); }),
                                                 ErrorKind::kCorruptTable, file_->path));
    const int64_t expected = file_->rows.size();
    row_count_ += stored ? stored->num_rows() : 0;
    if (stored ? row_count_ <= expected : row_count_ == expected) return stored;
    return Error(ErrorKind::kCorruptTable, "{}: it has {} rows than its manifest's {}", file_->path,
                 row_count_ > expected ? "more" : "fewer", expected);
  }

  RowSet ChooseRows(const FilePart& part) const {
    const Run all = {row_count_, row_count_ + part.row_count};
    const RowSet rows =
        (wanted_.rows ? wanted_.rows->Within(all) : RowSet(all)).ShiftedBy(-all.begin);
    if (rows.empty()) return {};
    PartRanges ranges(part, context_.view->fields, fields_, stored_, file_->path);
    if (wanted_.parts && !wanted_.parts(all, std::bind_front(&PartRanges::Of, &ranges))) return {};
    return wanted_.filter != nullptr ? ranges.RowsThatMayMatch(*wanted_.filter, rows) : rows;
  }

  Result<ArrayPtr> PresentColumn(const arrow::RecordBatch& rows, int column) const {
    const DataField& field = fields_[column];
    const ArrowTypePtr& target = schema_->field(column)->type();
    const DataField* stored = FindFieldById(stored_, field.id);
    if (stored == nullptr) return arrow::MakeArrayOfNull(target, rows.num_rows());
    const bool is_written = IsSystemField(*stored) || !file_->write_columns ||
                            std::ranges::count(*file_->write_columns, stored->name) > 0;
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr array,
                          is_written ? StoredColumn(table(), file_->path, rows, *stored) : nullptr);
    if (!array) return StandInFor(context_, field, rows.num_rows());
    return EvolveArray(array, stored->type, field.type, target, table().options.zones);
  }

  ScanContext context_;
  const FileGroup::File* file_;
  WantedRows wanted_;
  std::vector<DataField> fields_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<DataField> stored_;  // The requested columns that the file's schema has.
  FileRows rows_;
  int64_t row_count_ = 0;  // The rows that were read or skipped so far.
};

class FileRowSource final : public RowSource {
 public:
  FileRowSource(const ScanContext& context, const FileGroup::File& file,
                const std::vector<int>& columns)
      : file_(&file),
        pool_(context.view->table->environment.pool.get()),
        scan_(context, file, columns, {.parts = [this](Run rows, const RangeOfColumn& /*range*/) {
                return rows.end > next_position_;
              }}) {}

  Status Open() {
    ARROW_RETURN_NOT_OK(scan_.Open());
    picker_ = scan_.NewPicker();
    return Status::OK();
  }

  Result<BatchPtr> RowsAt(std::span<const int64_t> positions) override {
    if (!picker_) return TakeFromBatches(positions);
    ARROW_ASSIGN_OR_RAISE(const BatchPtr stored, Blame(picker_->Pick(positions, *pool_),
                                                       ErrorKind::kCorruptTable, file_->path));
    return scan_.Present(*stored);
  }

 private:
  Result<BatchPtr> TakeFromBatches(std::span<const int64_t> positions) {
    arrow::RecordBatchVector parts;
    while (!positions.empty()) {
      next_position_ = positions[0];
      while (!batch_ || scan_.position() <= next_position_) {
        batch_.reset();
        ARROW_ASSIGN_OR_RAISE(batch_, scan_.Next());
        if (!batch_) return Error(ErrorKind::kCorruptTable, "{} lacks a row", file_->path);
      }
      const int64_t end = scan_.position();
      PodVector<int64_t> rows;
      for (; !positions.empty() && positions[0] < end; positions = positions.subspan(1))
        rows.Push(positions[0] - (end - batch_->num_rows()));
      ARROW_ASSIGN_OR_RAISE(parts.emplace_back(), TakeBatchRows(*batch_, std::move(rows)));
    }
    return arrow::ConcatenateRecordBatches(parts, DataPool());
  }

  const FileGroup::File* file_;
  WorkerPool* pool_;
  FileScan scan_;
  std::unique_ptr<ParquetPicker> picker_;
  // Without a picker: the last batch of the scan, and the row that is being looked for.
  BatchPtr batch_;
  int64_t next_position_ = 0;
};

}  // namespace

Result<std::unique_ptr<FileSource>> ScanFile(const ScanContext& context,
                                             const FileGroup::File& file,
                                             const std::vector<int>& columns, WantedRows wanted) {
  auto scan = std::make_unique<FileScan>(context, file, columns, std::move(wanted));
  ARROW_RETURN_NOT_OK(scan->Open());
  return scan;
}

Result<std::unique_ptr<RowSource>> OpenRows(const ScanContext& context, const FileGroup::File& file,
                                            const std::vector<int>& columns) {
  auto rows = std::make_unique<FileRowSource>(context, file, columns);
  ARROW_RETURN_NOT_OK(rows->Open());
  return rows;
}

Result<ArrayPtr> StoredColumn(const TableContext& table, std::string_view path,
                              const arrow::RecordBatch& rows, const DataField& stored) {
  const ArrayPtr array = rows.GetColumnByName(stored.name);
  const Status is_whole = array ? CheckHasEveryField(*array->type(), stored.type)
                                : Error(ErrorKind::kCorruptTable, "the file lacks it");
  if (!is_whole.ok() && !IsAdoptedFileName(FileNameOf(path)) && !IsPartitionKey(table, stored))
    return is_whole;
  if (!array) return nullptr;
  const Result<ArrayPtr> canonical =
      ConformArray(array, stored.type, ToArrowType(stored.type), Origin::kDataFile);
  if (canonical.ok()) return canonical;
  return Error(ErrorKind::kUnsupported, "the file holds it in another form: {}",
               canonical.status().message());
}

Result<ArrayPtr> StandInFor(const ScanContext& context, const DataField& field, int64_t row_count) {
  const std::optional<size_t> position = PositionInPartitionKey(*context.view->table, field);
  if (!position && !field.type.nullable()) {
    return Error(ErrorKind::kCorruptTable, "it is NOT NULL, but is not stored");
  }
  const Value value = position ? (*context.partition)[*position] : Value();
  return ArrayOfValues(List(row_count, value), field.type);
}

}  // namespace headrace
