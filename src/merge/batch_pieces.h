#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <arrow/type_fwd.h>

#include "base/worker_pool.h"
#include "columns/conform.h"

namespace headrace {

/// Canonical batches of one schema, whose rows are numbered through. Rows are gathered straight
/// from them, so sorting copies each value once. A column may be of Arrow's null type.
class BatchPieces {
 public:
  /// There must be at least one batch.
  explicit BatchPieces(arrow::RecordBatchVector batches);

  const arrow::RecordBatchVector& batches() const { return batches_; }
  int64_t row_count() const { return starts_.back(); }
  /// The mean of what DataBytes gives for a row, and at least 1.
  int64_t row_bytes() const;

  /// Fails if the values of a column are too large for one array.
  Result<BatchPtr> Gather(std::span<const uint32_t> rows, WorkerPool& pool) const;

 private:
  static constexpr int kBlockBits = 8;

  arrow::RecordBatchVector batches_;
  std::vector<uint32_t> starts_ = {0};   // Of each batch, and then the end of the last.
  std::vector<uint32_t> block_batches_;  // For each block of rows, the batch that has its first.
};

/// All rows of some batches in one. It lets go of each column's arrays once they are joined, so
/// rows that have no other owner are never held twice.
Result<BatchPtr> JoinBatches(arrow::RecordBatchVector batches);

}  // namespace headrace
