// An edit deletes, updates or merges the rows that a table has in one snapshot.
//
// A RowJudge decides the fate of each row, and knows nothing of files. An Editor scans some files
// for it, and carries the fates out in the way of its kind of table:
//
//   append                          copies each file that has a changed row
//   append, with deletion vectors   marks the old rows, and writes the updated ones anew
//   data evolution                  adds files of the changed columns; marks or cuts out rows
//   primary key                     writes a record for each changed key
//   primary key, merged by column   rewrites the sections that have a changed key
//
// The result is commit messages. They name the files that were read and claim the keys that were
// changed, so the commit fails rather than undo what another has done meanwhile.
#pragma once

#include "headrace/row_edit.h"
#include "metadata/prepared_change.h"
#include "write/write_request.h"

namespace headrace {

/// The files of an edit, which are the caller's to commit or delete.
struct PreparedEdit {
  NewChanges changes;
  EditSummary counts;
};

/// BatchTableUpdate::Prepare states the contract.
Result<PreparedEdit> PrepareEdit(const TableContext& table, const RowEdit& edit,
                                 const WriteRequest& request);

/// RowEditor::DryRun states the contract.
Result<EditSummary> CountEdit(const TableContext& table, const RowEdit& edit,
                              const InterruptCheck& interrupt_check);

}  // namespace headrace
