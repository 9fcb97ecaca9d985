// column_rewrite.h says how the files of a table with data evolution are rewritten.
#pragma once

#include <memory>
#include <optional>

#include "maintenance/rewrite/file_output.h"
#include "read/row_cursor.h"

namespace headrace {

/// Copies blobs of one column from some of its files to new ones.
class BlobRewrite {
 public:
  /// `layers` has the files, the newest first. If they are not all that have those rows,
  /// `is_partial` keeps the marks by which they leave rows to older files. The arguments must
  /// outlive the rewrite.
  static Result<std::unique_ptr<BlobRewrite>> Open(FileOutput& output, const StoredGroup& layers,
                                                   int column, bool is_partial);

  /// From the first row of the files to their last.
  Run rows() const { return rows_; }

  /// Whether any of the `deleted` rows has a blob in those files.
  Result<bool> HasBlobsOf(const Bitmap& deleted) const;

  /// Writes those rows, of which the `deleted` get blanks. From call to call the rows must rise.
  Status Copy(Run rows, const Bitmap& deleted);

 private:
  BlobRewrite(FileOutput& output, const StoredGroup& layers, int column, bool is_partial);

  const DataField& field() const { return output_->context().table().schema.fields[column_]; }
  RowCursor NewCursor() const;
  Result<BatchPtr> ToWrite(const BatchPtr& scanned, int64_t first, const Bitmap& deleted) const;

  FileOutput* output_;
  const StoredGroup* layers_;
  int column_;
  bool is_partial_;
  Run rows_;
  FilePlan plan_;
  RowCursor cursor_;
};

/// The position in the table of the column that a blob file has, or nothing if that was dropped.
std::optional<int> ColumnOfBlobFile(const TableContext& table, const FileGroup::File& file);

/// Gives a column of descriptors the seals that make a writer copy what they name. Use it only for
/// those that name the table's own files, as a scan of blob files gives them.
Result<ArrayPtr> SealedDescriptors(const ArrayPtr& column, const DataType& type);

}  // namespace headrace
