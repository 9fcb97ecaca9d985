#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "encoding/bitmap.h"
#include "operations/edit/editor.h"
#include "read/file_scan.h"

namespace headrace {

/// Scans a group of a table without a primary key, where a row is known by its position. It keeps
/// track of the positions that are deleted.
class PositionScan {
 public:
  /// It reads `columns` beside those of the judge. What `context` points to must outlive the scan.
  static Result<PositionScan> Open(const EditorScope& scope, const ScanContext& context,
                                   ColumnSet columns = {});

  Result<ScannedRows> Next();

  void Delete(const Positions& positions);

  /// The rows that were deleted before the edit, and those that it has deleted so far.
  const Bitmap& deleted() const { return deleted_; }
  Bitmap TakeDeleted() { return std::move(deleted_); }

  bool has_new_deletes() const { return has_new_deletes_; }
  bool is_all_deleted() const { return deleted_.size() == group_->row_count; }

 private:
  const FileGroup* group_ = nullptr;
  size_t width_ = 0;
  std::vector<int> columns_;
  std::unique_ptr<FileSource> rows_;
  Bitmap deleted_;
  bool has_new_deletes_ = false;
};

}  // namespace headrace
