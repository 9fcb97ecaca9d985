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
    const int64_t size_before = load().size_bytes;
    ARROW_RETURN_NOT_OK(current_->Write(*rows));
    begin += rows->num_rows();
    current_row_count_ += rows->num_rows();
    pacer_.Observe(*rows, load().size_bytes - size_before);
    if (IsDue() && !load().expects_more) ARROW_RETURN_NOT_OK(Finish());
  }
  return Status::OK();
}

bool RollingWriter::IsDue() const {
  if (!current_ || std::min(targets_.size_bytes, targets_.row_count) == RollingTargets::kNever)
    return false;
  const WriterLoad now = load();
  return now.is_full || pacer_.IsReached(now.size_bytes) ||
         current_row_count_ >= targets_.row_count;
}

// Returns the next rows to write, and opens the file that they go to.
Result<std::shared_ptr<arrow::RecordBatch>> RollingWriter::NextRows(const arrow::RecordBatch& batch,
                                                                    int64_t begin) {
  if (IsDue()) {
    if (const int64_t count = RowsThatMustFollow(batch, begin); count > 0)
      return batch.Slice(begin, count);
    ARROW_RETURN_NOT_OK(Finish());
  }
  if (!current_) {
    current_ = next_writer_();
    current_->AllowBacklog({targets_.max_backlog_bytes, targets_.size_bytes});
  }
  const int64_t max_rows = targets_.row_count - current_row_count_;
  const int64_t size_bytes = load().size_bytes;
  if (const auto count = current_->RowsToGrowBy(batch, begin, targets_.size_bytes - size_bytes)) {
    return batch.Slice(begin, std::min(*count, max_rows));
  }
  return pacer_.NextRows(batch, begin, max_rows, size_bytes);
}

int64_t RollingWriter::RowsThatMustFollow(const arrow::RecordBatch& batch, int64_t begin) const {
  return current_ ? current_->RowsThatMustFollow(batch, begin) : 0;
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
