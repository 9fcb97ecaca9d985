// The ways in which an edit reaches the files of a table. edit.h says which table takes which.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "maintenance/rewrite/stored_bucket.h"
#include "operations/edit/column_update.h"
#include "operations/edit/edit_context.h"
#include "operations/edit/judge.h"
#include "operations/edit/row_fates.h"

namespace headrace {

/// What an editor has done to the files of its bucket.
struct EditedFiles {
  BucketCompaction rewrite = {};
  std::optional<UpdatedGroup> update = {};
};

/// Scans some files for the judge, and carries out what it decides. Dropping it deletes the files
/// that it has written.
class Editor {
 public:
  virtual ~Editor() = default;

  /// The next rows, with at least the columns that the judge reads.
  virtual Result<ScannedRows> Next() = 0;

  /// The most rows that Apply can take at once within its share of memory.
  virtual size_t max_fate_count() const { return kMaxBatchRows; }

  /// Takes fates of the rows that Next gave last, in the order of their positions. Rows that are
  /// for a RowOutput are added to `routed`.
  virtual Status Apply(const ScannedRows& scanned, const RowFates& fates,
                       arrow::RecordBatchVector& routed) = 0;

  virtual Result<EditedFiles> Finish() = 0;
};

/// What an editor works on. All of it must outlive the editor.
struct EditorScope {
  const EditContext* context;
  const RowJudge* judge;
  const StoredBucket* bucket;
  const StoredGroup* stored = nullptr;  ///< Null for an editor of the whole bucket.
};

/// Marks rows in the deletion vector of their file, and routes the updated ones to new files.
Result<std::unique_ptr<Editor>> OpenMarkingEditor(const EditorScope& scope);

/// Replaces a file of an append table with a copy that has the changes.
Result<std::unique_ptr<Editor>> OpenCopyingEditor(const EditorScope& scope);

/// For a table with data evolution. `plan` is null if the edit changes no column.
Result<std::unique_ptr<Editor>> OpenEvolvingEditor(const EditorScope& scope,
                                                   const UpdatePlan* plan);

/// Whether a record that is written later does to a row just what the judge decides.
bool CanEditByRecords(const MergeRules& rules, const RowJudge& judge);

/// Routes a new record for each key whose row changes, and leaves the files as they are.
Result<std::unique_ptr<Editor>> OpenRecordEditor(const EditorScope& scope);

/// Rewrites the sections of a keyed bucket in which a row changes, without that row's old records.
Result<std::unique_ptr<Editor>> OpenSectionEditor(const EditorScope& scope);

}  // namespace headrace
