#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/array/builder_binary.h>

#include "base/ids.h"
#include "columns/conform.h"
#include "format/file_format.h"
#include "headrace/blob_descriptor.h"
#include "metadata/prepared_change.h"
#include "metadata/table_context.h"
#include "write/file_plan.h"
#include "write/write_settings.h"

namespace headrace {

/// Copies blobs to files that no manifest names, each column to a series of its own, and gives rows
/// their descriptors instead. Those of `blob-external-storage-field` go to external storage, and
/// dropping this deletes only the unfinished ones. Those beside a primary key go to packs in the
/// table's directory `blob`, which this owns until they are handed over.
class ExternalBlobs {
 public:
  /// `table` must outlive this.
  static Result<std::unique_ptr<ExternalBlobs>> Open(const TableContext& table,
                                                     const FilePlan& plan,
                                                     const WriteSettings& settings,
                                                     const BlobConsumer& consumer);

  explicit ExternalBlobs(const TableContext& table);

  /// Gives the columns that hold descriptors, in a canonical batch of any of the table's
  /// columns, the descriptors that they store: those of the copies, or else the caller's without
  /// their seals. After a failure, rows are lost.
  Result<BatchPtr> Store(BatchPtr rows, const InterruptCheck& interrupt_check);

  /// Copies one blob of a column that has packs, and returns the descriptor of the copy.
  Result<std::string> Copy(const std::string& column, const BlobDescriptor& source);

  /// Makes the files and their names durable. May be retried, as in FileWriter.
  Status Finish();
  /// Gives the packs to the messages whose rows point into them, with no I/O. Call it after Finish.
  void HandOverPacksTo(const NewChanges& changes);
  /// As HandOverPacksTo, for an owner that has no messages.
  void MovePacksTo(std::vector<WrittenFile>& out);

 private:
  struct Column {
    explicit Column(DataField column) : field(std::move(column)) {}
    Column(const Column&) = delete;
    Column& operator=(const Column&) = delete;
    ~Column() {
      if (!is_packed) ReleaseFinishedFiles();
    }

    /// Adds their paths to `paths`, unless that is null.
    void ReleaseFinishedFiles(std::vector<std::string>* paths = nullptr) const;

    DataField field;
    bool is_packed = false;
    std::string directory;
    bool has_files = false;
    std::unique_ptr<FileFormat> format;
    std::unique_ptr<FileWriter> files;
    arrow::BinaryBuilder descriptors;
  };

  Result<std::string> ExternalDirectory() const;
  Status AddColumn(const DataField& field, std::shared_ptr<const BlobSources> sources,
                   const WriteSettings& settings, const BlobConsumer& consumer);

  const TableContext* table_;
  FileNamer namer_;
  bool has_consumer_ = false;
  std::vector<std::unique_ptr<Column>> columns_;
  // The columns that keep the descriptors which they are given.
  std::vector<std::string> uncopied_columns_;
};

}  // namespace headrace
