#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "columns/column_buffer.h"
#include "format/file_writer.h"

namespace headrace {

/// Copies rows until they are worth encoding. Beside blobs, which are written from the caller's own
/// memory a few at a time, this spares a format both tiny batches and borrowed ones.
class BufferedWriter final : public FileWriter {
 public:
  /// The buffer is a small share of `file_bytes`, the size at which the file is to end.
  BufferedWriter(std::unique_ptr<FileWriter> inner, int64_t file_bytes);

  Status Write(const arrow::RecordBatch& batch) override;
  Status Flush() override;
  WriterLoad load() const override;
  Status Finish() override;
  void MoveFilesTo(std::vector<WrittenFile>& out) override { inner_->MoveFilesTo(out); }

 private:
  Status PassOn();

  std::unique_ptr<FileWriter> inner_;
  int64_t max_bytes_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::unique_ptr<ColumnBuffer>> columns_;
  int64_t row_count_ = 0;
  Status lost_rows_;
};

}  // namespace headrace
