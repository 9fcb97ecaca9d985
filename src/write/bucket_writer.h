#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/type_fwd.h>

#include "base/work_queue.h"
#include "format/file_writer.h"
#include "write/column_buffer.h"

namespace headrace {

/// What the buckets of one writer hold between them.
struct SharedLoad {
  int64_t max_open_files = 0;
  int64_t buffered_bytes = 0;  ///< Rows not yet sent to be encoded. For the caller's thread.
  std::atomic<int64_t> encoded_bytes = 0;
  std::atomic<int64_t> open_files = 0;
};

/// One bucket of an append table. The caller's thread gathers its rows; their encoding and writing
/// happen in order on the work queue.
class BucketWriter {
 public:
  /// `shared` must outlive the writer, and the writer the tasks that it posts to `queue`.
  BucketWriter(std::shared_ptr<arrow::Schema> schema, std::unique_ptr<FileWriter> files,
               WorkQueue& queue, SharedLoad& shared);

  /// Rows are added in three steps, so that the columns can be copied on different threads.
  void BeginAppend();
  void AppendColumn(int column, const arrow::ArrayData& array, const Selection& rows);
  void EndAppend(int64_t row_count);

  int64_t buffered_rows() const { return buffer_.row_count; }
  int64_t buffered_data_bytes() const { return buffer_.data_bytes; }
  int64_t buffered_memory_bytes() const { return buffer_.memory_bytes; }

  /// Sends the gathered rows to be encoded.
  void Encode();

  /// Sends what is encoded to storage. If that was done already, only ending the file frees more.
  void Spill();

  /// These need the queue to be idle. Finish may be retried, as in FileWriter.
  int64_t encoded_memory_bytes() const { return load_.memory_bytes; }
  Status Finish() { return files_->Finish(); }
  void MoveFilesTo(std::vector<WrittenFile>& out) { files_->MoveFilesTo(out); }

 private:
  struct Buffer {
    std::vector<std::unique_ptr<ColumnBuffer>> columns;
    int64_t row_count = 0;
    int64_t data_bytes = 0;
    int64_t memory_bytes = 0;
  };

  Status Account();

  std::shared_ptr<arrow::Schema> schema_;
  WorkQueue* queue_;
  SharedLoad* shared_;
  Buffer buffer_;
  bool has_unspilled_rows_ = false;

  // For the tasks of the lane.
  WorkQueue::Lane lane_;
  std::unique_ptr<FileWriter> files_;
  WriterLoad load_;
};

}  // namespace headrace
