#include "operations/row_changes.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/column_buffer.h"
#include "columns/data_size.h"
#include "read/group_scan.h"
#include "types/arrow_mapping.h"

namespace headrace {
namespace {

constexpr int64_t kChunkBytes = int64_t{16} << 20;

// Walks a group in runs of rows that are all changed or all kept.
class GroupMerge {
 public:
  GroupMerge(const ScanContext& context, const FileGroup& group, const RowChanges& changes,
             std::span<const RowChange> rows, const FilePlan& plan)
      : context_(context), group_(&group), changes_(&changes), rows_(rows), plan_(&plan) {}

  // Old blobs are never read: the new file marks them as unchanged.
  Status Open() {
    std::vector<int> read;
    for (const int position : changes_->columns) {
      Column& column = columns_.emplace_back(Column{position, ToArrowType(FieldAt(position).type)});
      if (std::ranges::count(plan_->blob_columns(), position) > 0) {
        ARROW_ASSIGN_OR_RAISE(column.nulls, arrow::MakeArrayOfNull(column.type, kMaxBatchRows));
      } else {
        column.old_position = static_cast<int>(read.size());
        read.push_back(position);
      }
    }
    if (read.empty() || std::ssize(rows_) == group_->row_count) return Status::OK();
    return ScanGroup(context_, *group_, read, nullptr).Value(&old_scan_);
  }

  bool is_done() const { return next_row_ == group_->row_count; }

  Result<BatchPtr> Next() {
    for (Column& column : columns_) column.merged = ColumnBuffer::Make(column.type);
    arrow::BooleanBuilder is_kept;
    for (int64_t size_bytes = 0;
         !is_done() && is_kept.length() < kMaxBatchRows && size_bytes < kChunkBytes;) {
      ARROW_RETURN_NOT_OK(AppendRun(is_kept));
      size_bytes = 0;
      for (const Column& column : columns_) size_bytes += column.merged->data_bytes();
    }
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr marks, is_kept.Finish());
    return Assemble(marks);
  }

 private:
  struct Column {
    int position;
    ArrowTypePtr type;
    int old_position = -1;  // Its position among the old columns that are read.
    ArrayPtr nulls = {};    // Stands in for the old values of a column that is not read.
    std::unique_ptr<ColumnBuffer> merged = {};
  };

  const DataField& FieldAt(int position) const { return context_.view->fields[position]; }

  Status AppendRun(arrow::BooleanBuilder& is_kept) {
    const int64_t next_change =
        rows_.empty() ? group_->row_count : rows_[0].row_id - group_->first_row_id.value();
    const bool is_changed = next_change == next_row_;
    ARROW_ASSIGN_OR_RAISE(const int64_t max_count,
                          LimitToOldRows(kMaxBatchRows - is_kept.length()));
    const int64_t count =
        is_changed ? ChangedRun(max_count) : std::min(max_count, next_change - next_row_);
    for (int i = 0; i < std::ssize(columns_); ++i) {
      const Column& column = columns_[i];
      if (is_changed) {
        column.merged->Append(*changes_->batches[rows_[0].batch]->column_data(i),
                              {rows_[0].row, count});
      } else if (column.nulls) {
        column.merged->Append(*column.nulls->data(), {0, count});
      } else {
        column.merged->Append(*old_rows_->column_data(column.old_position),
                              {next_row_ - first_old_row_, count});
      }
    }
    if (is_changed) rows_ = rows_.subspan(count);
    next_row_ += count;
    return is_kept.AppendValues(count, !is_changed);
  }

  Result<int64_t> LimitToOldRows(int64_t count) {
    if (!old_scan_) return count;
    while (!old_rows_ || next_row_ == first_old_row_ + old_rows_->num_rows()) {
      first_old_row_ = next_row_;
      ARROW_ASSIGN_OR_RAISE(old_rows_, old_scan_->Next());
      if (!old_rows_)
        return Error(ErrorKind::kCorruptTable, "{} ends early", group_->files[0].path);
    }
    return std::min(count, first_old_row_ + old_rows_->num_rows() - next_row_);
  }

  // How many changes follow each other both in the group and in their batch.
  int64_t ChangedRun(int64_t max_count) const {
    const RowChange& first = rows_[0];
    int64_t count = 1;
    while (count < std::min(max_count, std::ssize(rows_)) &&
           rows_[count].row_id == first.row_id + count && rows_[count].batch == first.batch &&
           rows_[count].row == first.row + count) {
      ++count;
    }
    return count == 1 ? 1
                      : std::min(count, RowsReaching(*changes_->batches[first.batch], first.row,
                                                     kChunkBytes));
  }

  Result<BatchPtr> Assemble(const ArrayPtr& marks) const {
    const int64_t row_count = marks->length();
    std::vector<ArrayPtr> arrays(context_.view->table->schema.fields.size(),
                                 std::make_shared<arrow::NullArray>(row_count));
    arrow::FieldVector fields(arrays.size(), arrow::field("", arrow::null()));
    for (const Column& column : columns_) {
      const DataField& field = FieldAt(column.position);
      arrays[column.position] = arrow::MakeArray(column.merged->Finish());
      fields[column.position] = arrow::field(field.name, column.type, field.type.nullable());
      // Old values may come from a format that holds more than the new file's does.
      if (old_scan_ && !ContainsKind(field.type, TypeKind::kBlob)) {
        ARROW_RETURN_NOT_OK(Annotate(
            plan_->limits()[column.position].CheckColumn(*arrays[column.position], field.type),
            "the old values of column " + Quote(field.name)));
      }
    }
    // With no older file the rows are null, since Java resolves marks only between several files.
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr no_marks,
                          arrow::MakeArrayFromScalar(arrow::BooleanScalar(false), row_count));
    for (const int position : plan_->blob_columns()) {
      arrays.push_back(group_->SegmentsOf(FieldAt(position)).empty() ? no_marks : marks);
      fields.push_back(arrow::field("", arrow::boolean()));
    }
    return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), row_count, std::move(arrays));
  }

  ScanContext context_;
  const FileGroup* group_;
  const RowChanges* changes_;
  std::span<const RowChange> rows_;  // The changes that are not written yet.
  const FilePlan* plan_;
  std::vector<Column> columns_;
  std::unique_ptr<ColumnSource> old_scan_;
  BatchPtr old_rows_;
  int64_t first_old_row_ = 0;
  int64_t next_row_ = 0;
};

}  // namespace

Status WriteChangedGroup(const ScanContext& context, const FileGroup& group,
                         const RowChanges& changes, std::span<const RowChange> rows,
                         const FilePlan& plan, FileWriter& writer,
                         const InterruptCheck& interrupt_check) {
  GroupMerge merge(context, group, changes, rows, plan);
  ARROW_RETURN_NOT_OK(merge.Open());
  while (!merge.is_done()) {
    ARROW_RETURN_NOT_OK(Poll(interrupt_check));
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, merge.Next());
    ARROW_RETURN_NOT_OK(writer.Write(*batch));
  }
  return Status::OK();
}

}  // namespace headrace
