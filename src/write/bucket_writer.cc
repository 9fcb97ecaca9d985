#include "write/bucket_writer.h"

#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>

namespace headrace {

BucketWriter::BucketWriter(std::shared_ptr<arrow::Schema> schema, std::unique_ptr<FileWriter> files,
                           WorkQueue& queue, SharedLoad& shared)
    : schema_(std::move(schema)), queue_(&queue), shared_(&shared), files_(std::move(files)) {}

void BucketWriter::BeginAppend() {
  if (!buffer_.columns.empty()) return;
  for (const auto& field : schema_->fields()) {
    buffer_.columns.push_back(ColumnBuffer::Make(field->type()));
  }
}

void BucketWriter::AppendColumn(int column, const arrow::ArrayData& array, const Selection& rows) {
  buffer_.columns[column]->Append(array, rows);
}

void BucketWriter::EndAppend(int64_t row_count) {
  shared_->buffered_bytes -= std::exchange(buffer_.memory_bytes, 0);
  buffer_.row_count += row_count;
  buffer_.data_bytes = 0;
  for (const auto& column : buffer_.columns) {
    buffer_.data_bytes += column->data_bytes();
    buffer_.memory_bytes += column->memory_bytes();
  }
  shared_->buffered_bytes += buffer_.memory_bytes;
}

void BucketWriter::Encode() {
  if (buffer_.row_count == 0) return;
  const Buffer buffer = std::exchange(buffer_, {});
  arrow::ArrayDataVector columns;
  for (const auto& column : buffer.columns) columns.push_back(column->Finish());
  shared_->buffered_bytes -= buffer.memory_bytes;
  has_unspilled_rows_ = true;
  queue_->Post(
      lane_, buffer.memory_bytes,
      [this, rows = arrow::RecordBatch::Make(schema_, buffer.row_count, std::move(columns))] {
        ARROW_RETURN_NOT_OK(files_->Write(*rows));
        return Account();
      });
}

void BucketWriter::Spill() {
  queue_->Post(lane_, 0, [this, flush = std::exchange(has_unspilled_rows_, false)] {
    ARROW_RETURN_NOT_OK(flush ? files_->Flush() : files_->Finish());
    return Account();
  });
}

// Buckets keep their files open first come, first served. Any other ends its file as soon as it
// has had to start one.
Status BucketWriter::Account() {
  WriterLoad load = files_->load();
  const int opened = load.open_files - load_.open_files;
  if ((shared_->open_files += opened) > shared_->max_open_files && opened > 0) {
    shared_->open_files -= load.open_files;
    ARROW_RETURN_NOT_OK(files_->Finish());
    load = files_->load();
  }
  shared_->encoded_bytes += load.memory_bytes - load_.memory_bytes;
  load_ = load;
  return Status::OK();
}

}  // namespace headrace
