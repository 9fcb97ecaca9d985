// With data evolution, several files may hold columns of the same row ids, and for each column the
// newest file counts. So an update writes just its columns, as one new file beside each group that
// has a changed row.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "maintenance/rewrite/file_output.h"
#include "operations/edit/edit_context.h"
#include "operations/edit/row_fates.h"
#include "read/row_cursor.h"

namespace headrace {

/// Says which files the new values of some columns go to. Thread-safe.
struct UpdatePlan {
  static Result<UpdatePlan> Make(const EditContext& context, const ColumnSet& columns);

  std::vector<int> columns;
  FilePlan files = {};
  std::vector<int> read_columns = {};  ///< Those that are not in blob files.
  BatchPtr blank_row = {};             ///< Of the `read_columns`.
};

/// The files of a GroupUpdate.
struct UpdatedGroup {
  /// A message for the files, which stay this object's to delete.
  std::shared_ptr<PreparedChange> Describe(const EditContext& context) const;

  BucketCompaction written;
  Run row_ids;
};

/// Writes some columns anew for all rows of one group. Old values are read only where no patch has
/// new ones, and old blobs never: the new file marks them as unchanged.
class GroupUpdate {
 public:
  /// The `deleted` rows get blanks. The arguments must outlive the update.
  GroupUpdate(const EditContext& context, const UpdatePlan& plan, const Bucket& bucket,
              const FileGroup& group, const Bitmap& deleted);

  /// From call to call the positions must rise.
  Status Write(std::span<const Patch> patches);

  Result<UpdatedGroup> Finish();

 private:
  const DataField& FieldAt(int column) const { return context_->fields[column]; }
  Result<BatchPtr> WithMarks(const arrow::RecordBatch& values, bool are_old) const;
  Result<BatchPtr> ReadOldRows(int64_t end);
  Status WriteUpTo(int64_t end, std::span<const Patch> patches);
  int64_t NextSequenceNumber() const;

  const EditContext* context_;
  const UpdatePlan* plan_;
  const FileGroup* group_;
  const Bitmap* deleted_;
  FileOutput output_;
  RowCursor old_rows_;
  int64_t next_row_ = 0;
};

}  // namespace headrace
