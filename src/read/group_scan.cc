#include "read/group_scan.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "read/blob_scan.h"
#include "schema/placement.h"
#include "types/arrow_mapping.h"
#include "types/system_fields.h"

namespace headrace {
namespace {

using Segments = std::vector<FileGroup::Segment>;

// Columns whose rows come from one file after another.
class SeriesScan final : public ColumnSource {
 public:
  SeriesScan(const ScanContext& context, const FileGroup& group, std::vector<int> columns,
             Segments segments)
      : context_(context),
        group_(&group),
        columns_(std::move(columns)),
        segments_(std::move(segments)) {}

  Result<BatchPtr> Next() override {
    while (next_ < segments_.size()) {
      const FileGroup::Segment& segment = segments_[next_];
      if (!scan_) {
        const FileGroup::File& file = group_->files[segment.file];
        ARROW_ASSIGN_OR_RAISE(scan_, ScanFile(context_, file, columns_));
        row_ = file.rows.begin;
      }
      ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, scan_->Next());
      const int64_t first = row_;
      row_ += batch ? batch->num_rows() : 0;
      if (!batch || row_ >= segment.end) {
        scan_.reset();
        ++next_;
      }
      const Run kept = {std::max(first, segment.begin), std::min(row_, segment.end)};
      if (kept.begin < kept.end) return batch->Slice(kept.begin - first, kept.end - kept.begin);
    }
    return nullptr;
  }

 private:
  ScanContext context_;
  const FileGroup* group_;
  std::vector<int> columns_;
  Segments segments_;
  size_t next_ = 0;
  std::unique_ptr<ColumnSource> scan_;
  int64_t row_ = 0;
};

// Sets the columns of several sources side by side.
class GroupScan final : public FileSource {
 public:
  GroupScan(const ScanContext& context, const FileGroup& group, std::vector<int> columns)
      : context_(context),
        group_(&group),
        columns_(std::move(columns)),
        schema_(ToArrowSchema(context.FieldsAt(columns_))),
        rows_left_(group.row_count) {}

  Status Open() {
    std::map<Segments, std::vector<int>> series;
    for (const int column : columns_) {
      const DataField& field = context_.view->fields[column];
      // Even a null vector takes its whole width, and one that no file stores has no reader to set
      // the pace.
      if (field.type.kind() == TypeKind::kVector) {
        const int64_t row_bytes = field.type.length() * int64_t{sizeof(float)};
        max_batch_rows_ = std::clamp<int64_t>(context_.batch_bytes / row_bytes, 1, max_batch_rows_);
      }
      if (IsInBlobSidecar(PlacementOf(field, context_.view->table->options.sidecars))) {
        ARROW_ASSIGN_OR_RAISE(auto blobs, ScanBlobs(context_, *group_, column));
        inputs_.push_back({{column}, std::move(blobs), nullptr});
      } else if (Segments segments = group_->SegmentsOf(field); !segments.empty()) {
        int64_t row_count = 0;
        for (const FileGroup::Segment& segment : segments) row_count += segment.end - segment.begin;
        if (row_count != group_->row_count)
          return Damaged(field, "is stored for only some of their rows");
        series[std::move(segments)].push_back(column);
      }
    }
    for (const auto& [segments, columns] : series) {
      inputs_.push_back(
          {columns, std::make_unique<SeriesScan>(context_, *group_, columns, segments), nullptr});
    }
    return Status::OK();
  }

  Result<BatchPtr> Next() override {
    if (rows_left_ == 0) return nullptr;
    int64_t row_count = std::min(rows_left_, max_batch_rows_);
    for (Input& input : inputs_) {
      if (!input.rows || input.rows->num_rows() == 0) {
        ARROW_ASSIGN_OR_RAISE(input.rows, input.source->Next());
      }
      if (!input.rows) return Damaged(context_.view->fields[input.columns[0]], "ends early");
      row_count = std::min(row_count, input.rows->num_rows());
    }
    std::map<int, ArrayPtr> found;
    for (Input& input : inputs_) {
      for (int i = 0; i < std::ssize(input.columns); ++i) {
        found[input.columns[i]] = input.rows->column(i)->Slice(0, row_count);
      }
      input.rows = input.rows->Slice(row_count);
    }
    std::vector<ArrayPtr> arrays;
    for (const int column : columns_) {
      ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(),
                            found.contains(column)
                                ? found[column]
                                : NotStored(context_.view->fields[column], row_count));
    }
    rows_left_ -= row_count;
    return arrow::RecordBatch::Make(schema_, row_count, std::move(arrays));
  }

  int64_t position() const override { return group_->row_count - rows_left_; }

 private:
  struct Input {
    std::vector<int> columns;
    std::unique_ptr<ColumnSource> source;
    BatchPtr rows;  // Rows that are read, and not yet handed on.
  };

  Result<ArrayPtr> NotStored(const DataField& field, int64_t row_count) const {
    if (field.id != RowIdField().id || !group_->first_row_id)
      return Annotate(StandInFor(context_, field, row_count), NameOf(field));
    PodVector<int64_t> ids;
    int64_t* first = ids.Extend(row_count);
    std::iota(first, first + row_count, *group_->first_row_id + group_->row_count - rows_left_);
    return std::make_shared<arrow::Int64Array>(row_count, ids.Release());
  }

  std::string NameOf(const DataField& field) const {
    return Format("{} and its sidecars: column {}", group_->files[0].path, Quote(field.name));
  }

  Status Damaged(const DataField& field, std::string_view fault) const {
    return Error(ErrorKind::kCorruptTable, "{} {}", NameOf(field), fault);
  }

  ScanContext context_;
  const FileGroup* group_;
  std::vector<int> columns_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Input> inputs_;
  int64_t rows_left_;
  int64_t max_batch_rows_ = kMaxBatchRows;
};

}  // namespace

Result<std::unique_ptr<FileSource>> ScanGroup(const ScanContext& context, const FileGroup& group,
                                              const std::vector<int>& columns,
                                              const Filter* filter) {
  // Only rows that all come from one file can be skipped there, since files are zipped by position.
  for (size_t i = 0; i < group.files.size(); ++i) {
    const auto is_only_there = [&](int column) {
      return group.SegmentsOf(context.view->fields[column]) == Segments{{i, 0, group.row_count}};
    };
    if (group.files[i].role == FileRole::kNormal && std::ranges::all_of(columns, is_only_there)) {
      return ScanFile(context, group.files[i], columns, PartsMatching(filter));
    }
  }
  auto scan = std::make_unique<GroupScan>(context, group, columns);
  ARROW_RETURN_NOT_OK(scan->Open());
  return scan;
}

}  // namespace headrace
