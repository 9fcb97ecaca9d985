#include "format/rolling_writer.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include <arrow/record_batch.h>

namespace headrace {

RollingWriter::RollingWriter(FileWriterFactory next_writer, RollingTargets targets)
    : next_writer_(std::move(next_writer)), targets_(targets), pacer_(targets.size_bytes) {}

Status RollingWriter::Write(const arrow::RecordBatch& batch) {
  for (int64_t begin = 0; begin < batch.num_rows();) {
    ARROW_ASSIGN_OR_RAISE(const auto rows, NextRows(batch, begin));
    assert(current_ && rows->num_rows() > 0);
    const int64_t size_before = current_->load().size_bytes;
    ARROW_RETURN_NOT_OK(current_->Write(*rows));
    begin += rows->num_rows();
    current_row_count_ += rows->num_rows();
    const WriterLoad now = current_->load();
    pacer_.Observe(*rows, now.size_bytes - size_before);
    if (now.open_files > 0 || now.size_bytes > MaxOverlapBytes(previous_load_.memory_bytes))
      ARROW_RETURN_NOT_OK(FinishPrevious());
    if (IsDue() && !now.expects_more) ARROW_RETURN_NOT_OK(Roll());
  }
  return Status::OK();
}

bool RollingWriter::IsDue() const {
  if (!current_ || std::min(targets_.size_bytes, targets_.row_count) == RollingTargets::kNever)
    return false;
  const WriterLoad now = current_->load();
  return now.is_full || pacer_.IsReached(now.size_bytes) ||
         current_row_count_ >= targets_.row_count;
}

// Returns the next rows to write, and opens the file that they go to.
Result<std::shared_ptr<arrow::RecordBatch>> RollingWriter::NextRows(const arrow::RecordBatch& batch,
                                                                    int64_t begin) {
  if (IsDue()) {
    if (const int64_t count = RowsThatMustFollow(batch, begin); count > 0)
      return batch.Slice(begin, count);
    ARROW_RETURN_NOT_OK(Roll());
  }
  if (!current_) {
    current_ = next_writer_();
    current_->AllowBacklog({targets_.max_backlog_bytes, targets_.size_bytes});
  }
  const int64_t max_rows = targets_.row_count - current_row_count_;
  const int64_t size_bytes = current_->load().size_bytes;
  if (const auto count = current_->RowsToGrowBy(batch, begin, targets_.size_bytes - size_bytes)) {
    return batch.Slice(begin, std::min(*count, max_rows));
  }
  return pacer_.NextRows(batch, begin, max_rows, size_bytes);
}

int64_t RollingWriter::RowsThatMustFollow(const arrow::RecordBatch& batch, int64_t begin) const {
  return current_ ? current_->RowsThatMustFollow(batch, begin) : 0;
}

Status RollingWriter::ClearBacklog() {
  ARROW_RETURN_NOT_OK(FinishPrevious());
  return current_ ? current_->ClearBacklog() : Status::OK();
}

Status RollingWriter::Flush() {
  const int64_t bytes_before = load().memory_bytes;
  ARROW_RETURN_NOT_OK(FinishPrevious());
  return current_ && load().memory_bytes >= bytes_before / 2 ? current_->Flush() : Status::OK();
}

WriterLoad RollingWriter::load() const {
  WriterLoad load = current_ ? current_->load() : WriterLoad();
  if (!previous_) return load;
  load.memory_bytes += previous_load_.memory_bytes;
  ++load.open_files;
  return load;
}

Status RollingWriter::Roll() {
  ARROW_RETURN_NOT_OK(FinishPrevious());
  previous_load_ = current_->load();
  if (!current_->FinishInBackground()) return Finish();
  previous_ = std::move(current_);
  current_row_count_ = 0;
  return Status::OK();
}

Status RollingWriter::FinishPrevious() {
  if (!previous_) return Status::OK();
  ARROW_RETURN_NOT_OK(previous_->Finish());
  std::exchange(previous_, nullptr)->MoveFilesTo(finished_);
  return Status::OK();
}

Status RollingWriter::Finish() {
  ARROW_RETURN_NOT_OK(FinishPrevious());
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
