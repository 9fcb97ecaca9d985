#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "columns/conform.h"
#include "format/file_writer.h"
#include "merge/merge_rules.h"
#include "merge/sorted_records.h"
#include "write/layer_writers.h"

namespace headrace {

/// The write buffer of one bucket of a keyed table. It numbers rows as they come, and each Flush
/// sorts and merges them into a run of files, or into several if a key's records must stay apart.
class SortingWriter final : public FileWriter {
 public:
  /// With no first number the bucket is postponed, and rows go straight on, unnumbered. The writers
  /// of `new_run`, and `changelog`, which may be null, take records and start anew after each
  /// Finish.
  SortingWriter(const MergeRules& rules, WorkerPool& pool, MergeScope scope,
                std::optional<int64_t> first_sequence_number, FileWriterFactory new_run,
                std::unique_ptr<FileWriter> changelog);

  /// The last column of `batch` has the kinds of the rows. The writer keeps the batch's arrays.
  Status Write(const arrow::RecordBatch& batch) override;
  Status Flush() override;
  WriterLoad load() const override;
  Status Finish() override;
  void MoveFilesTo(std::vector<WrittenFile>& out) override;

 private:
  Result<BatchPtr> Numbered(const BatchPtr& rows);
  Status WriteRuns();

  const MergeRules* rules_;
  WorkerPool* pool_;
  MergeScope scope_;
  std::optional<int64_t> next_sequence_number_;
  LayerWriters runs_;
  std::vector<WrittenFile> finished_;  // The files of the finished runs, the oldest first.
  std::unique_ptr<FileWriter> changelog_;
  arrow::RecordBatchVector chunks_;  // The buffered records.
  int64_t row_count_ = 0;
  int64_t data_bytes_ = 0;
  Status lost_rows_;
};

}  // namespace headrace
