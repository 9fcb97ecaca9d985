#include "write/bucket_writer.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/error.h"
#include "columns/data_size.h"

namespace headrace {

BucketWriter::BucketWriter(std::unique_ptr<FileWriter> files, WorkQueue& queue,
                           BucketCommons& commons)
    : queue_(&queue), commons_(&commons), spilled_(commons.scratch), files_(std::move(files)) {}

void BucketWriter::BeginAppend() {
  if (!buffer_.columns.empty()) return;
  for (const auto& field : commons_->schema->fields()) {
    buffer_.columns.push_back(ColumnBuffer::Make(field->type()));
  }
}

void BucketWriter::AppendColumn(int column, const arrow::ArrayData& array, const Selection& rows) {
  buffer_.columns[column]->Append(array, rows);
}

void BucketWriter::EndAppend(int64_t row_count) {
  commons_->buffered_bytes -= std::exchange(buffer_.memory_bytes, 0);
  buffer_.row_count += row_count;
  buffer_.data_bytes = 0;
  for (const auto& column : buffer_.columns) {
    buffer_.data_bytes += column->data_bytes();
    buffer_.memory_bytes += column->memory_bytes();
  }
  commons_->buffered_bytes += buffer_.memory_bytes;
  if (FillsChunk(buffer_.row_count, buffer_.data_bytes)) Evict(/*may_spill=*/false);
}

bool BucketWriter::FillsChunk(int64_t row_count, int64_t data_bytes) const {
  return row_count >= kMaxBatchRows || data_bytes >= commons_->settings.budget.chunk_bytes();
}

int64_t BucketWriter::RowsToFill(const arrow::RecordBatch& batch, int64_t begin) const {
  return std::min(
      kMaxBatchRows - buffer_.row_count,
      RowsReaching(batch, begin, commons_->settings.budget.chunk_bytes() - buffer_.data_bytes));
}

BatchPtr BucketWriter::TakeBuffer() {
  BeginAppend();
  const Buffer buffer = std::exchange(buffer_, {});
  arrow::ArrayDataVector columns;
  for (const auto& column : buffer.columns) columns.push_back(column->Finish());
  return arrow::RecordBatch::Make(commons_->schema, buffer.row_count, std::move(columns));
}

void BucketWriter::Evict(bool may_spill) {
  const bool are_few =
      may_spill && buffer_.data_bytes < commons_->settings.budget.min_row_group_bytes();
  const int64_t memory_bytes = buffer_.memory_bytes;
  commons_->buffered_bytes -= memory_bytes;
  queue_->Post(lane_, memory_bytes,
               [this, rows = TakeBuffer(), are_few] { return Store(rows, are_few); });
}

void BucketWriter::Flush() {
  queue_->Post(lane_, 0, [this] { return FlushNow(); });
}

// Rows that come back from disk were never counted against the budget, so they go straight on to
// storage.
Status BucketWriter::Store(BatchPtr rows, bool are_few) {
  const bool joins_spill = are_few || !spilled_.empty();
  const int64_t total_bytes = spilled_.size_bytes() + DataBytes(*rows, 0, rows->num_rows());
  if (joins_spill && total_bytes < commons_->settings.budget.chunk_bytes()) {
    ARROW_ASSIGN_OR_RAISE(const bool is_spilled, spilled_.Add(*rows));
    if (is_spilled) return Status::OK();
  }
  const bool came_from_disk = !spilled_.empty();
  ARROW_RETURN_NOT_OK(Encode(std::move(rows)));
  return came_from_disk ? FlushNow() : Account();
}

Status BucketWriter::Encode(BatchPtr rows) {
  ARROW_ASSIGN_OR_RAISE(rows, spilled_.TakeWith(std::move(rows)));
  return rows->num_rows() > 0 ? files_->Write(*rows) : Status::OK();
}

Status BucketWriter::ClearBacklog() {
  ARROW_RETURN_NOT_OK(files_->ClearBacklog());
  return Account();
}

// What a flush cannot free is the footer, which grows with every row group.
Status BucketWriter::FlushNow() {
  const int64_t bytes_before = files_->load().memory_bytes;
  ARROW_RETURN_NOT_OK(files_->Flush());
  if (files_->load().memory_bytes > bytes_before / 2) ARROW_RETURN_NOT_OK(files_->Finish());
  return Account();
}

// Buckets keep their files open first come, first served. Any other ends its file as soon as it
// has had to start one.
Status BucketWriter::Account() {
  WriterLoad load = files_->load();
  const int opened = load.open_files - load_.open_files;
  const int64_t open_files = commons_->open_files += opened;
  if (opened > 0 && open_files > commons_->settings.options.max_open_files) {
    commons_->open_files -= load.open_files;
    ARROW_RETURN_NOT_OK(files_->ClearBacklog());
    if (files_->load().open_files > 0) ARROW_RETURN_NOT_OK(files_->Finish());
    load = files_->load();
  }
  commons_->encoded_bytes += load.memory_bytes - load_.memory_bytes;
  load_ = load;
  return Status::OK();
}

Status BucketWriter::WriteNow(const arrow::RecordBatch& rows, bool has_more) {
  if (buffer_.row_count > 0 || !spilled_.empty()) {
    commons_->buffered_bytes -= buffer_.memory_bytes;
    ARROW_RETURN_NOT_OK(Encode(TakeBuffer()));
  }
  ARROW_RETURN_NOT_OK(files_->Write(rows));
  if (!has_more) return Account();
  const int64_t memory_bytes = files_->load().memory_bytes;
  commons_->encoded_bytes += memory_bytes - std::exchange(load_.memory_bytes, memory_bytes);
  return Status::OK();
}

Status BucketWriter::Finish() {
  if (lost_rows_.ok()) lost_rows_ = CatchExceptions([&] { return Encode(TakeBuffer()); });
  ARROW_RETURN_NOT_OK(lost_rows_);
  return files_->Finish();
}

}  // namespace headrace
