#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "format/file_writer.h"
#include "format/size_pacer.h"

namespace headrace {

struct RollingTargets {
  /// If both targets have this value, one file takes every row.
  static constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

  int64_t size_bytes = 0;
  int64_t row_count = kNever;
  int64_t max_backlog_bytes = 0;  ///< As in BacklogLimits.
};

/// Spreads rows over files that end at either target, also in the middle of a batch. No file is
/// empty. A file that is due waits for the rows that must follow its last. Finish ends the current
/// file, and a later Write starts another.
class RollingWriter final : public FileWriter {
 public:
  RollingWriter(FileWriterFactory next_writer, RollingTargets targets);

  Status Write(const arrow::RecordBatch& batch) override;
  int64_t RowsThatMustFollow(const arrow::RecordBatch& batch, int64_t begin) const override;
  Status ClearBacklog() override;
  Status Flush() override;
  WriterLoad load() const override;
  Status Finish() override;
  /// It may be called before Finish too, and then leaves out the files that are open.
  void MoveFilesTo(std::vector<WrittenFile>& out) override;

 private:
  bool IsDue() const;
  Status Roll();
  Status FinishPrevious();
  Result<std::shared_ptr<arrow::RecordBatch>> NextRows(const arrow::RecordBatch& batch,
                                                       int64_t begin);

  FileWriterFactory next_writer_;
  RollingTargets targets_;
  SizePacer pacer_;
  std::unique_ptr<FileWriter> current_;
  int64_t current_row_count_ = 0;
  std::unique_ptr<FileWriter> previous_;  // Is set while that file is finished in the background.
  WriterLoad previous_load_;
  std::vector<WrittenFile> finished_;
};

}  // namespace headrace
