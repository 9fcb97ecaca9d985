#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/pod_vector.h"
#include "base/work_queue.h"
#include "metadata/table_context.h"
#include "write/bucket_writer.h"
#include "write/write_settings.h"

namespace headrace {

/// Deals rows out to the buckets of one writer, and keeps them all within one MemoryBudget.
class BucketSet {
 public:
  /// Makes the file writer of the destination with that number.
  using OpenFiles = std::function<std::unique_ptr<FileWriter>(uint32_t)>;

  /// `table` must outlive the set. Batches have those `fields`.
  BucketSet(const TableContext& table, const std::vector<DataField>& fields,
            const WriteSettings& settings, OpenFiles open_files);

  bool HasRows(uint32_t destination) const {
    return destination < buckets_.size() && buckets_[destination] != nullptr;
  }
  /// Leaves that much of the budget to an index of keys.
  void LeaveToIndex(int64_t bytes) { index_bytes_ = bytes; }

  /// Takes a canonical batch, each row to its destination; with no destinations, all to 0. It keeps
  /// nothing of the batch itself. After a failure, here or in the background, rows are lost.
  Status Write(const arrow::RecordBatch& batch, std::span<const uint32_t> destinations);

  struct Pace {
    int64_t step_rows;  ///< The most rows between two checks for an interrupt.
    /// Whether rows keep their order across buckets too. Otherwise the buckets take turns, and so
    /// need fewer open files.
    bool keeps_order;
    const InterruptCheck* interrupt_check;
  };

  /// As Write, but without the copy and on this thread. It is for file writers that keep nothing of
  /// their input.
  Status WriteNow(const arrow::RecordBatch& batch, std::span<const uint32_t> destinations,
                  Pace pace);

  /// Encodes every row that is left, and finishes every file. May be retried, as in FileWriter.
  Status Finish(const InterruptCheck& interrupt_check);

  /// After Finish: the files of each destination, by its number.
  std::vector<std::vector<WrittenFile>> TakeFiles();

 private:
  struct Share {
    BucketWriter* bucket;
    Selection rows;
  };

  BucketWriter& BucketOf(uint32_t destination);
  Status WriteRange(const arrow::RecordBatch& batch, int64_t begin, int64_t end,
                    BucketWriter& bucket);
  Status WriteBorrowed(const arrow::RecordBatch& rows, BucketWriter& bucket, bool has_more);
  std::vector<Share> Deal(int64_t begin, std::span<const uint32_t> destinations,
                          PodVector<uint32_t>& indices);
  Status Append(const arrow::RecordBatch& batch, const std::vector<Share>& shares);
  Status StayWithinBudget();
  std::vector<BucketWriter*> LargestFirst(int64_t (BucketWriter::*size)() const) const;

  WorkerPool* pool_;
  OpenFiles open_files_;
  BucketCommons commons_;
  int64_t index_bytes_ = 0;
  std::vector<uint32_t> row_counts_;  // Scratch for Deal, by destination. All 0 between calls.
  std::vector<std::unique_ptr<BucketWriter>> buckets_;  // By destination. Null until it has rows.
  // It is declared last, so that its tasks end before anything that they use is destroyed.
  WorkQueue queue_;
};

}  // namespace headrace
