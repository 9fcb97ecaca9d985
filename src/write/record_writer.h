#pragma once

#include <memory>

#include "format/file_format.h"
#include "format/file_writer.h"
#include "merge/merge_rules.h"

namespace headrace {

/// The columns and options of a file of records: a copy of each key column, the sequence number,
/// the kind, and then the table's columns.
FileSchema RecordFileSchema(const MergeRules& rules, DataFileOptions options);

/// Writes records to one such file, and notes what its manifest entry says of them.
class RecordWriter final : public FileWriter {
 public:
  /// `rules` must outlive the writer.
  RecordWriter(std::unique_ptr<FileWriter> file, const MergeRules& rules, bool is_changelog);

  Status Write(const arrow::RecordBatch& records) override;
  void AllowBacklog(const BacklogLimits& limits) override { file_->AllowBacklog(limits); }
  Status ClearBacklog() override { return file_->ClearBacklog(); }
  Status Flush() override { return file_->Flush(); }
  WriterLoad load() const override { return file_->load(); }
  bool FinishInBackground() override { return file_->FinishInBackground(); }
  Status Finish() override { return file_->Finish(); }
  void MoveFilesTo(std::vector<WrittenFile>& out) override;

 private:
  std::unique_ptr<FileWriter> file_;
  const MergeRules* rules_;
  std::shared_ptr<arrow::Schema> schema_;
  RecordSummary summary_;
};

}  // namespace headrace
