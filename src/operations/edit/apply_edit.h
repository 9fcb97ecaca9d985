#pragma once

#include "headrace/row_edit.h"
#include "operations/edit/edit.h"

namespace headrace {

/// RowEditor::Apply states the contract.
Result<EditSummary> ApplyEdit(const TablePtr& table, const RowEdit& edit,
                              const InterruptCheck& interrupt_check);

/// Commits the files of an edit as one snapshot. If that fails, it deletes them, unless the outcome
/// is unknown.
Result<EditSummary> CommitEdit(const TablePtr& table, const PreparedEdit& prepared,
                               const InterruptCheck& interrupt_check);

}  // namespace headrace
