#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <arrow/array/util.h>

#include "columns/sparse_rows.h"
#include "maintenance/rewrite/whole_rows.h"
#include "operations/edit/editor.h"
#include "operations/edit/position_scan.h"
#include "read/live_rows.h"
#include "read/row_cursor.h"
#include "types/fields.h"

namespace headrace {
namespace {

// The copy starts at the first fate, so a file in which nothing changes is only scanned. A row
// keeps its place unless it now belongs to another partition or bucket.
class CopyingEditor final : public Editor {
 public:
  explicit CopyingEditor(const EditorScope& scope)
      : scope_(scope),
        output_(scope.context->files, scope.bucket->bucket),
        old_rows_([this] { return ScanWholeRows(output_, scope_.stored->group); }) {}

  Status Open() {
    const TableContext& table = scope_.context->table();
    ARROW_ASSIGN_OR_RAISE(const BucketOptions buckets, table.options.buckets);
    for (const int column : scope_.judge->changed_columns()) {
      const DataField& field = table.schema.fields[column];
      if (std::ranges::count(table.schema.partition_keys, field.name) == 0 &&
          std::ranges::count(buckets.key, field.name) == 0)
        continue;
      place_.indices.push_back(column);
      place_.fields.push_back(field);
    }
    return PositionScan::Open(scope_, output_.scan_context()).Value(&scan_);
  }

  Result<ScannedRows> Next() override { return scan_.Next(); }

  Status Apply(const ScannedRows& /*scanned*/, const RowFates& fates,
               arrow::RecordBatchVector& routed) override {
    const Positions touched = fates.Touched();
    if (touched.empty()) return Status::OK();
    if (!std::exchange(has_begun_, true))
      output_.Begin(scope_.context->files.plan, scope_.context->files.settings.targets);
    scan_.Delete(fates.deleted);
    std::vector<Patch> patches = fates.patches;
    for (Patch& patch : patches) ARROW_RETURN_NOT_OK(ResetSequenceNumbers(patch));
    has_updates_ |= !patches.empty();
    return CopyUpTo(touched.back() + 1, patches, routed);
  }

  Result<EditedFiles> Finish() override {
    if (!has_begun_) return EditedFiles();
    arrow::RecordBatchVector none;
    ARROW_RETURN_NOT_OK(CopyUpTo(scope_.stored->group.row_count, {}, none));
    ARROW_ASSIGN_OR_RAISE(const std::span<DataFileMeta> files,
                          EndInPlaceOf(output_, scope_.stored->entries));
    if (has_updates_ && scope_.context->files.rows_store_ids()) {
      // The commit then gives the files its snapshot's id, which the null numbers stand for.
      for (DataFileMeta& file : files) {
        file.file_source = 0;
        file.max_sequence_number = 0;
      }
    }
    return EditedFiles{output_.TakeResult()};
  }

 private:
  Status ResetSequenceNumbers(Patch& patch) const {
    if (!scope_.context->files.rows_store_ids()) return Status::OK();
    std::vector<ArrayPtr> arrays = patch.values->columns();
    const int64_t row_count = patch.values->num_rows();
    ARROW_ASSIGN_OR_RAISE(arrays.back(), arrow::MakeArrayOfNull(arrow::int64(), row_count));
    patch.values = SparseRows(std::move(arrays), row_count);
    return Status::OK();
  }

  Status CopyUpTo(int64_t end, std::span<const Patch> patches, arrow::RecordBatchVector& routed) {
    // Rows that are all deleted need not be read.
    while (next_row_ < end && scan_.deleted().Contains(next_row_)) ++next_row_;
    const auto copy = [&](const BatchPtr& old_rows, int64_t first) -> Status {
      const BatchPtr rows = WithPatches(old_rows, first, patches);
      if (rows != old_rows && !place_.indices.empty()) {
        Positions moved = RowsThatDiffer(*old_rows, *rows, place_);
        for (int64_t& position : moved) position += first;
        scan_.Delete(moved);
        if (!moved.empty()) {
          ARROW_ASSIGN_OR_RAISE(routed.emplace_back(), (ScannedRows{rows, first}.At(moved)));
        }
      }
      return WriteWholeRows(output_, WithoutRows(rows, first, scan_.deleted()));
    };
    return old_rows_.ForEachBatch({std::exchange(next_row_, end), end}, copy);
  }

  EditorScope scope_;
  FileOutput output_;
  PositionScan scan_;
  RowCursor old_rows_;
  KeyColumns place_;  // The changed columns that decide where a row belongs.
  int64_t next_row_ = 0;
  bool has_begun_ = false;
  bool has_updates_ = false;
};

}  // namespace

Result<std::unique_ptr<Editor>> OpenCopyingEditor(const EditorScope& scope) {
  auto editor = std::make_unique<CopyingEditor>(scope);
  ARROW_RETURN_NOT_OK(editor->Open());
  return editor;
}

}  // namespace headrace
