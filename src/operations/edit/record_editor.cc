#include <memory>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "columns/sparse_rows.h"
#include "merge/normal_keys.h"
#include "merge/sorted_records.h"
#include "operations/edit/editor.h"
#include "read/keyed_scan.h"
#include "types/fields.h"

namespace headrace {
namespace {

class RecordEditor final : public Editor {
 public:
  explicit RecordEditor(const EditorScope& scope) : scope_(scope), rules_(scope.context->rules()) {}

  Status Open() {
    const RowJudge& judge = *scope_.judge;
    const bool updates = !judge.changed_columns().empty();
    for (const int column : PositionsOf(rules_->fields)) {
      const bool is_carried_over = updates && !judge.always_changed_columns().contains(column);
      if (judge.read_columns().contains(column) || IsInDeletes(column) || is_carried_over)
        columns_.push_back(column);
    }
    const ScanContext context =
        scope_.context->files.ScanContextFor(scope_.bucket->bucket, stored_schemas_);
    return ScanSection(context, scope_.stored->group, columns_,
                       judge.filter() ? &*judge.filter() : nullptr)
        .Value(&rows_);
  }

  Result<ScannedRows> Next() override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, rows_->Next());
    if (!rows) return ScannedRows();
    return ScannedRows{SparseRows(*rows, columns_, rules_->fields.size()), 0,
                       &scope_.stored->group};
  }

  Status Apply(const ScannedRows& scanned, const RowFates& fates,
               arrow::RecordBatchVector& routed) override {
    if (!fates.deleted.empty()) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, scanned.At(fates.deleted));
      ARROW_ASSIGN_OR_RAISE(routed.emplace_back(), DeletesOf(*rows));
    }
    for (const Patch& patch : fates.patches) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr before, scanned.At(patch.positions));
      ARROW_RETURN_NOT_OK(AddUpdates(*before, *patch.values, routed));
    }
    return Status::OK();
  }

  Result<EditedFiles> Finish() override { return EditedFiles(); }

 private:
  // Streaming readers then get the records as they are written, and need the old values in them.
  bool logs_input() const {
    return scope_.context->table().options.changelog_producer == ChangelogProducer::kInput;
  }

  // A blob that cannot be null keeps its descriptor, so that no stand-in need be stored.
  bool IsInDeletes(int column) const {
    const DataType& type = rules_->fields[column].type;
    return logs_input() || rules_->is_constant[column] || rules_->IsSequenceColumn(column) ||
           (type.kind() == TypeKind::kBlob && !type.nullable());
  }

  Result<BatchPtr> DeletesOf(const arrow::RecordBatch& rows) const {
    std::vector<ArrayPtr> arrays = rows.columns();
    for (int i = 0; i < std::ssize(arrays); ++i) {
      if (!IsInDeletes(i)) arrays[i] = nullptr;
    }
    const RowKinds& kinds = scope_.context->kinds;
    const BatchPtr keys = SparseRows(std::move(arrays), rows.num_rows());
    ARROW_ASSIGN_OR_RAISE(const BatchPtr dense, DenseRows(kinds.FieldsOfDeletes(), {keys.get()}));
    return kinds.AsDeletes(*dense);
  }

  Status AddUpdates(const arrow::RecordBatch& before, const arrow::RecordBatch& values,
                    arrow::RecordBatchVector& routed) const {
    ARROW_ASSIGN_OR_RAISE(BatchPtr after, DenseRows(rules_->fields, {&values, &before}));
    ARROW_RETURN_NOT_OK(CheckAreNoOlder(before, *after));
    ARROW_ASSIGN_OR_RAISE(after, scope_.context->kinds.AddKinds(after, 0));
    if (rules_->row_kind_column) {
      routed.push_back(std::move(after));
      return Status::OK();
    }
    // Where keys cross partitions, the writer itself retracts a row that moves.
    if (logs_input() && !rules_->crosses_partitions) {
      ARROW_ASSIGN_OR_RAISE(BatchPtr old_rows, DenseRows(rules_->fields, {&before}));
      ARROW_ASSIGN_OR_RAISE(old_rows, scope_.context->kinds.AddKinds(old_rows, 0));
      routed.push_back(WithKind(*old_rows, RowKind::kUpdateBefore));
    }
    routed.push_back(WithKind(*after, RowKind::kUpdateAfter));
    return Status::OK();
  }

  // The merge would keep the old row, and the update would be lost.
  Status CheckAreNoOlder(const arrow::RecordBatch& before, const arrow::RecordBatch& after) const {
    if (!rules_->has_sequence_fields()) return Status::OK();
    const NormalKeys old_order(before, rules_->sequence_fields, rules_->sequence_descends);
    const NormalKeys new_order(after, rules_->sequence_fields, rules_->sequence_descends);
    for (int64_t row = 0; row < before.num_rows(); ++row) {
      if (new_order[row] >= old_order[row]) continue;
      return Error(ErrorKind::kInvalidData,
                   "column {} is the 'sequence.field', and by its new value the row of the key {} "
                   "would be older than it is; leave that row out with a condition",
                   Quote(rules_->sequence_fields.fields[0].name),
                   Value(rules_->KeyAt(before, row)).ToString());
    }
    return Status::OK();
  }

  EditorScope scope_;
  const MergeRules* rules_;
  StoredSchemas stored_schemas_;
  std::vector<int> columns_;
  std::unique_ptr<ColumnSource> rows_;
};

}  // namespace

bool CanEditByRecords(const MergeRules& rules, const RowJudge& judge) {
  const bool can_update = rules.engine == MergeEngine::kDeduplicate;
  const bool can_delete = rules.SurelyRemovesRow(RowKind::kDelete) && !rules.ignores_deletes &&
                          rules.CheckTakes(RowKind::kDelete).ok();
  return (can_update || judge.changed_columns().empty()) &&
         (can_delete || !judge.Does(Clause::Action::kDelete));
}

Result<std::unique_ptr<Editor>> OpenRecordEditor(const EditorScope& scope) {
  auto editor = std::make_unique<RecordEditor>(scope);
  ARROW_RETURN_NOT_OK(editor->Open());
  return editor;
}

}  // namespace headrace
