#pragma once

#include <memory>
#include <span>

#include "base/ids.h"
#include "maintenance/rewrite/stored_bucket.h"
#include "read/column_source.h"
#include "write/hand_over.h"

namespace headrace {

/// Writes new files for one bucket of a table without a primary key, one series after another,
/// within one lane's share of the memory budget. It owns them until its result is taken.
class FileOutput {
 public:
  /// Both must outlive the output.
  FileOutput(const CompactionContext& context, const Bucket& bucket);
  FileOutput(const FileOutput&) = delete;
  FileOutput& operator=(const FileOutput&) = delete;
  ~FileOutput() = default;

  const CompactionContext& context() const { return *context_; }
  ScanContext scan_context();

  /// Starts a series of files. `plan` must last until End.
  void Begin(const FilePlan& plan, RollingTargets targets);
  Status Write(const arrow::RecordBatch& rows);
  /// Finishes the series. Returns its entries, which the caller may change until the next call.
  Result<std::span<DataFileMeta>> End(const FileNumbering& numbering);

  void Remove(const DataFileMeta& file) { result_.change.removed.push_back(file); }
  /// Notes a file that stays, and that nobody else may have changed when this is committed.
  void Keep(const DataFileMeta& file) { result_.change.read_files.push_back(file.file_name); }
  void SetVector(const DataFileMeta& file, Bitmap rows);

  BucketCompaction TakeResult();

 private:
  const CompactionContext* context_;
  BucketCompaction result_;
  std::string directory_;
  FileNamer namer_;
  StoredSchemas stored_schemas_;
  std::unique_ptr<FileWriter> writer_;  // Null between two series.
};

/// Turns the entry of a file that was written for the context's `file_table` into one for its
/// table.
void DescribeForTable(const CompactionContext& context, DataFileMeta& file);

}  // namespace headrace
