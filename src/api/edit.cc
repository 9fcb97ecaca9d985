// The public RowEditor.
#include "headrace/edit.h"

#include <utility>

#include "headrace/table.h"
#include "operations/edit/apply_edit.h"
#include "operations/edit/edit.h"
#include "operations/edit/row_id_update.h"

namespace headrace {

RowEditor Table::NewRowEditor() const { return RowEditor(context_); }

RowEditor::RowEditor(TablePtr table) : table_(std::move(table)) {}

RowEditor& RowEditor::WithInterruptCheck(InterruptCheck check) {
  interrupt_check_ = std::move(check);
  return *this;
}

Result<EditSummary> RowEditor::Apply(const RowEdit& edit) const {
  return ApplyEdit(table_, edit, interrupt_check_);
}

Result<EditSummary> RowEditor::DryRun(const RowEdit& edit) const {
  return CountEdit(*table_, edit, interrupt_check_);
}

Result<EditSummary> RowEditor::Fill(const std::vector<std::string>& columns,
                                    const arrow::RecordBatchVector& rows) const {
  ARROW_ASSIGN_OR_RAISE(
      const PreparedEdit prepared,
      UpdateByRowId(table_, rows, columns, {.interrupt_check = interrupt_check_}));
  return CommitEdit(table_, prepared, interrupt_check_);
}

Result<EditSummary> RowEditor::Fill(const std::vector<std::string>& columns,
                                    arrow::RecordBatchReader& rows) const {
  ARROW_ASSIGN_OR_RAISE(
      const PreparedEdit prepared,
      UpdateByRowId(table_, rows, columns, {.interrupt_check = interrupt_check_}));
  return CommitEdit(table_, prepared, interrupt_check_);
}

}  // namespace headrace
