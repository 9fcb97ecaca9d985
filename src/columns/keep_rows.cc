#include "columns/keep_rows.h"

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/exec.h>
#include <arrow/record_batch.h>

#include "base/memory.h"
#include "base/pod_vector.h"

namespace headrace {

Result<BatchPtr> TakeBatchRows(const arrow::RecordBatch& batch, PodVector<int64_t> rows) {
  const int64_t count = std::ssize(rows);
  const arrow::Int64Array positions(count, rows.Release());
  arrow::compute::ExecContext context(DataPool());
  std::vector<ArrayPtr> columns = batch.columns();
  for (ArrayPtr& column : columns) {
    ARROW_ASSIGN_OR_RAISE(
        column, arrow::compute::Take(*column, positions,
                                     arrow::compute::TakeOptions::NoBoundsCheck(), &context));
  }
  return arrow::RecordBatch::Make(batch.schema(), count, std::move(columns));
}

Result<BatchPtr> KeepRows(const BatchPtr& batch, const std::function<bool(int64_t)>& keeps) {
  PodVector<int64_t> kept;
  kept.Reserve(batch->num_rows());
  for (int64_t row = 0; row < batch->num_rows(); ++row) {
    if (keeps(row)) kept.Push(row);
  }
  if (std::ssize(kept) == batch->num_rows()) return batch;
  return TakeBatchRows(*batch, std::move(kept));
}

}  // namespace headrace
