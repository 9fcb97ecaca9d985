#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "columns/sparse_rows.h"
#include "operations/edit/editor.h"
#include "operations/edit/position_scan.h"
#include "read/file_scan.h"
#include "types/fields.h"

namespace headrace {
namespace {

class MarkingEditor final : public Editor {
 public:
  explicit MarkingEditor(const EditorScope& scope)
      : scope_(scope), output_(scope.context->files, scope.bucket->bucket) {}

  Status Open() {
    const EditContext& context = *scope_.context;
    ColumnSet scanned;
    if (context.files.rows_store_ids() && !scope_.judge->changed_columns().empty())
      scanned.insert(static_cast<int>(context.fields.size()) - 1);
    for (const int column : PositionsOf(context.table().schema.fields)) {
      if (!scope_.judge->read_columns().contains(column) &&
          !scope_.judge->always_changed_columns().contains(column))
        fetched_columns_.push_back(column);
    }
    return PositionScan::Open(scope_, output_.scan_context(), scanned).Value(&scan_);
  }

  Result<ScannedRows> Next() override { return scan_.Next(); }

  size_t max_fate_count() const override {
    constexpr int64_t kUsualCompression = 4;
    if (scope_.judge->changed_columns().empty()) return kMaxBatchRows;
    const int64_t row_bytes = 1 + (kUsualCompression * file().file_size_bytes / file().row_count);
    return std::max<int64_t>(scope_.context->files.settings.budget.chunk_bytes() / row_bytes, 1);
  }

  Status Apply(const ScannedRows& scanned, const RowFates& fates,
               arrow::RecordBatchVector& routed) override {
    scan_.Delete(fates.Touched());
    if (fates.patches.empty()) return Status::OK();
    const Positions updated = fates.Updated();
    ARROW_ASSIGN_OR_RAISE(const BatchPtr fetched, Fetch(updated));
    for (const Patch& patch : fates.patches) {
      Positions among_updated;
      for (const int64_t position : patch.positions)
        among_updated.push_back(std::ranges::lower_bound(updated, position) - updated.begin());
      ARROW_ASSIGN_OR_RAISE(const BatchPtr others, ScannedRows{fetched}.At(among_updated));
      ARROW_ASSIGN_OR_RAISE(const BatchPtr read, scanned.At(patch.positions));
      ARROW_ASSIGN_OR_RAISE(routed.emplace_back(),
                            DenseRows(scope_.context->files.file_table->schema.fields,
                                      {patch.values.get(), read.get(), others.get()}));
    }
    return Status::OK();
  }

  Result<EditedFiles> Finish() override {
    if (!scan_.has_new_deletes()) return EditedFiles();
    if (scan_.is_all_deleted()) {
      output_.Remove(file());
    } else {
      output_.Keep(file());
      output_.SetVector(file(), scan_.TakeDeleted());
    }
    return EditedFiles{output_.TakeResult()};
  }

 private:
  const DataFileMeta& file() const { return scope_.stored->entries[0]->file; }

  // The old values that neither the scan nor every patch has.
  Result<BatchPtr> Fetch(const Positions& positions) {
    if (fetched_columns_.empty()) return SparseRows(std::vector<ArrayPtr>(), std::ssize(positions));
    if (!fetcher_) {
      ARROW_ASSIGN_OR_RAISE(fetcher_, OpenRows(output_.scan_context(),
                                               scope_.stored->group.files[0], fetched_columns_));
    }
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, fetcher_->RowsAt(positions));
    return SparseRows(*rows, fetched_columns_, scope_.context->width());
  }

  EditorScope scope_;
  FileOutput output_;
  PositionScan scan_;
  std::vector<int> fetched_columns_;
  std::unique_ptr<RowSource> fetcher_;
};

}  // namespace

Result<std::unique_ptr<Editor>> OpenMarkingEditor(const EditorScope& scope) {
  auto editor = std::make_unique<MarkingEditor>(scope);
  ARROW_RETURN_NOT_OK(editor->Open());
  return editor;
}

}  // namespace headrace
