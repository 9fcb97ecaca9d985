// Rewriting the files of a table with data evolution, where a row's id is its place in a file.
//
// The new files get the row ids and the sequence numbers of the old ones. They count as the work of
// a compaction, so that the commit changes neither. Blob files can be far larger than the rest of
// their group, so each is rewritten only if it must be, and keeps its place among the layers of its
// column.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "maintenance/rewrite/file_output.h"
#include "read/row_cursor.h"

namespace headrace {

/// What a deleted row holds in those columns, as a sparse batch of one row. It lacks the partition
/// keys, whose values the directory shows anyway.
Result<BatchPtr> BlankRowOf(const TableContext& table, const std::vector<int>& columns);

/// Writes anew all but the blob files of some groups, as one normal file and its vector files for
/// each range of row ids.
class ColumnRewrite {
 public:
  /// `output` and the groups must outlive the rewrite.
  static Result<std::unique_ptr<ColumnRewrite>> Open(FileOutput& output,
                                                     std::span<const StoredGroup> groups);

  /// Reads the columns that are written, as sparse batches. Positions count from the group's first
  /// row.
  RowCursor CursorOf(const FileGroup& group) const;

  /// Replaces the values of the `deleted` rows with blanks. The rows count from the position
  /// `first`.
  BatchPtr Blanked(const BatchPtr& rows, int64_t first, const Bitmap& deleted) const;
  /// Whether the deleted rows of a group hold nothing but blanks.
  Result<bool> AreBlank(const FileGroup& group, const Bitmap& deleted) const;

  /// The files that the new ones replace.
  const EntryViews& old_files() const { return old_files_; }

  void Begin();
  Status Write(const BatchPtr& rows);
  /// Returns the entry of the normal file.
  Result<DataFileMeta> End(int64_t first_row_id);

 private:
  FileOutput* output_ = nullptr;
  std::vector<int> columns_;  // Those that some file has. One that none has stays unstored.
  EntryViews old_files_;
  FilePlan plan_;
  BatchPtr blank_row_;
};

}  // namespace headrace
