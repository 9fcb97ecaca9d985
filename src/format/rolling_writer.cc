#include "format/rolling_writer.h"

#include <utility>

#include <arrow/record_batch.h>

namespace headrace {

RollingWriter::RollingWriter(FileWriterFactory next_writer, RollingTargets targets)
    : next_writer_(std::move(next_writer)),
      target_row_count_(targets.row_count),
      pacer_(targets.size_bytes) {}

Status RollingWriter::Write(const arrow::RecordBatch& batch) {
  for (int64_t begin = 0; begin < batch.num_rows();) {
    if (!current_) current_ = next_writer_();
    const int64_t size_before = load().size_bytes;
    const auto rows =
        pacer_.NextRows(batch, begin, target_row_count_ - current_row_count_, size_before);
    ARROW_RETURN_NOT_OK(current_->Write(*rows));
    begin += rows->num_rows();
    current_row_count_ += rows->num_rows();

    const int64_t size_after = load().size_bytes;
    pacer_.Observe(*rows, size_after - size_before);
    if (pacer_.IsReached(size_after) || current_row_count_ == target_row_count_) {
      ARROW_RETURN_NOT_OK(Finish());
    }
  }
  return Status::OK();
}

Status RollingWriter::Flush() { return current_ ? current_->Flush() : Status::OK(); }

WriterLoad RollingWriter::load() const { return current_ ? current_->load() : WriterLoad(); }

Status RollingWriter::Finish() {
  if (!current_) return Status::OK();
  ARROW_RETURN_NOT_OK(current_->Finish());
  current_->MoveFilesTo(finished_);
  current_.reset();
  current_row_count_ = 0;
  return Status::OK();
}

void RollingWriter::MoveFilesTo(std::vector<WrittenFile>& out) {
  for (WrittenFile& file : finished_) out.push_back(std::move(file));
  finished_.clear();
}

}  // namespace headrace
