#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "base/worker_pool.h"
#include "columns/conform.h"
#include "io/local/scratch_file.h"
#include "types/fields.h"

namespace headrace {

/// Sorts any number of rows within a budget of memory. What does not fit waits in a scratch file,
/// as sorted runs that are merged at the end. The order is that of NormalKeys, and ties are in no
/// order.
class ExternalSort {
 public:
  using Sink = std::function<Status(const BatchPtr&)>;

  /// `scratch` and `pool` must outlive the sort.
  ExternalSort(KeyColumns key, int64_t budget_bytes, ScratchFile& scratch, WorkerPool& pool,
               InterruptCheck interrupt_check);

  /// Takes canonical batches that all have the same schema.
  Status Add(const BatchPtr& rows);

  /// Gives all rows to `sink`, in order.
  Status Finish(const Sink& sink);

 private:
  class RunReader;
  using SpilledRun = std::deque<ScratchFile::Extent>;

  Status SortInMemory(const arrow::RecordBatchVector& batches, const Sink& sink) const;
  Status Merge(std::vector<SpilledRun> runs, const Sink& sink) const;
  /// Adds the batches that it is given to a new run.
  Sink NewRun();

  KeyColumns key_;
  int64_t budget_bytes_;
  ScratchFile* scratch_;
  WorkerPool* pool_;
  InterruptCheck interrupt_check_;
  std::shared_ptr<arrow::Schema> schema_;
  arrow::RecordBatchVector held_;
  int64_t held_bytes_ = 0;
  std::deque<SpilledRun> runs_;
};

}  // namespace headrace
