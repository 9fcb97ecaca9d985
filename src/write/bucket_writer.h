#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/type_fwd.h>

#include "base/work_queue.h"
#include "columns/column_buffer.h"
#include "format/file_writer.h"
#include "write/spilled_rows.h"
#include "write/write_settings.h"

namespace headrace {

/// What the buckets of one writer share.
struct BucketCommons {
  std::shared_ptr<arrow::Schema> schema;
  WriteSettings settings;
  ScratchFile scratch;
  /// The rows that are not yet sent to the queue. Only the caller's thread uses it.
  int64_t buffered_bytes = 0;
  std::atomic<int64_t> encoded_bytes = 0;
  std::atomic<int64_t> open_files = 0;
};

/// One bucket of one partition. The caller's thread gathers its rows; all else happens in order
/// on the work queue.
class BucketWriter {
 public:
  /// `commons` must outlive the writer, and the writer the tasks that it posts to `queue`.
  BucketWriter(std::unique_ptr<FileWriter> files, WorkQueue& queue, BucketCommons& commons);

  /// Rows are added in three steps, so that the columns can be copied on different threads. The
  /// last evicts them if they fill a chunk.
  void BeginAppend();
  void AppendColumn(int column, const arrow::ArrayData& array, const Selection& rows);
  void EndAppend(int64_t row_count);

  /// How many rows of a canonical batch, from `begin`, would fill the chunk.
  int64_t RowsToFill(const arrow::RecordBatch& batch, int64_t begin) const;
  bool FillsChunk(int64_t row_count, int64_t data_bytes) const;
  int64_t buffered_row_count() const { return buffer_.row_count; }
  int64_t buffered_memory_bytes() const { return buffer_.memory_bytes; }

  /// Sends the gathered rows to be encoded. If they `may_spill` and are few, they wait on disk for
  /// more instead.
  void Evict(bool may_spill);

  /// Sends what is encoded to storage, and ends the file if that alone frees too little.
  void Flush();

  /// These need the queue to be idle. Finish may be retried, as in FileWriter.
  int64_t encoded_memory_bytes() const { return load_.memory_bytes; }
  Status ClearBacklog();
  Status Finish();
  /// Writes on the caller's thread. While the bucket `has_more` rows coming, it keeps its files
  /// open beyond the cap.
  Status WriteNow(const arrow::RecordBatch& rows, bool has_more);
  void MoveFilesTo(std::vector<WrittenFile>& out) { files_->MoveFilesTo(out); }

 private:
  struct Buffer {
    std::vector<std::unique_ptr<ColumnBuffer>> columns;
    int64_t row_count = 0;
    int64_t data_bytes = 0;
    int64_t memory_bytes = 0;
  };

  BatchPtr TakeBuffer();
  Status Store(BatchPtr rows, bool are_few);
  Status Encode(BatchPtr rows);
  Status FlushNow();
  Status Account();

  WorkQueue* queue_;
  BucketCommons* commons_;
  Buffer buffer_;

  // The members from here on are used by the tasks of this lane.
  WorkQueue::Lane lane_;
  SpilledRows spilled_;
  std::unique_ptr<FileWriter> files_;
  WriterLoad load_;
  Status lost_rows_;
};

}  // namespace headrace
