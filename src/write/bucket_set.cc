#include "write/bucket_set.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include <arrow/record_batch.h>

#include "base/error.h"
#include "columns/array_values.h"
#include "columns/data_size.h"
#include "types/arrow_mapping.h"

namespace headrace {

BucketSet::BucketSet(const TableContext& table, const std::vector<DataField>& fields,
                     const WriteSettings& settings, OpenFiles open_files)
    : pool_(table.environment.pool.get()),
      open_files_(std::move(open_files)),
      commons_{ToArrowSchema(fields), settings,
               ScratchFile(table.storage(), table.path, settings.options.max_spill_bytes)},
      queue_(*pool_) {}

Status BucketSet::Write(const arrow::RecordBatch& batch, std::span<const uint32_t> destinations) {
  assert(destinations.empty() || std::ssize(destinations) == batch.num_rows());
  if (destinations.empty()) return WriteRange(batch, 0, batch.num_rows(), BucketOf(0));
  for (int64_t begin = 0; begin < batch.num_rows();) {
    const int64_t count = RowsReaching(batch, begin, commons_.settings.budget.chunk_bytes());
    PodVector<uint32_t> indices;
    const std::vector<Share> shares = Deal(begin, destinations.subspan(begin, count), indices);
    ARROW_RETURN_NOT_OK(shares.size() == 1
                            ? WriteRange(batch, begin, begin + count, *shares[0].bucket)
                            : Append(batch, shares));
    begin += count;
  }
  return Status::OK();
}

Status BucketSet::WriteNow(const arrow::RecordBatch& batch, std::span<const uint32_t> destinations,
                           Pace pace) {
  const auto destination_of = [&](int64_t row) {
    return destinations.empty() ? 0 : destinations[row];
  };
  std::vector<Run> steps;
  for (Run step = {0, 0}; step.end < batch.num_rows(); steps.push_back(step)) {
    const int64_t limit =
        step.end + std::min(pace.step_rows,
                            RowsReaching(batch, step.end, commons_.settings.budget.chunk_bytes()));
    step = {step.end, step.end + 1};
    while (step.end < limit && destination_of(step.end) == destination_of(step.begin)) ++step.end;
  }
  if (!pace.keeps_order)
    std::ranges::stable_sort(steps, {}, [&](Run step) { return destination_of(step.begin); });

  for (size_t i = 0; i < steps.size(); ++i) {
    if (i > 0) ARROW_RETURN_NOT_OK(Poll(*pace.interrupt_check));
    const auto [begin, end] = steps[i];
    const bool has_more =
        i + 1 < steps.size() && destination_of(steps[i + 1].begin) == destination_of(begin);
    ARROW_RETURN_NOT_OK(
        WriteBorrowed(*batch.Slice(begin, end - begin), BucketOf(destination_of(begin)), has_more));
  }
  return Status::OK();
}

BucketWriter& BucketSet::BucketOf(uint32_t destination) {
  if (destination >= buckets_.size()) buckets_.resize(destination + 1);
  std::unique_ptr<BucketWriter>& bucket = buckets_[destination];
  if (!bucket) {
    bucket = std::make_unique<BucketWriter>(open_files_(destination), queue_, commons_);
  }
  return *bucket;
}

// Fills each chunk exactly, so that the files are the same however the rows were batched.
Status BucketSet::WriteRange(const arrow::RecordBatch& batch, int64_t begin, int64_t end,
                             BucketWriter& bucket) {
  while (begin < end) {
    const int64_t count = std::min(end - begin, bucket.RowsToFill(batch, begin));
    const bool skips_copy = commons_.settings.borrows_rows && bucket.buffered_row_count() == 0 &&
                            bucket.FillsChunk(count, DataBytes(batch, begin, begin + count));
    ARROW_RETURN_NOT_OK(skips_copy
                            ? WriteBorrowed(*batch.Slice(begin, count), bucket, /*has_more=*/false)
                            : Append(batch, {{&bucket, {begin, count}}}));
    begin += count;
  }
  return Status::OK();
}

Status BucketSet::WriteBorrowed(const arrow::RecordBatch& rows, BucketWriter& bucket,
                                bool has_more) {
  ARROW_RETURN_NOT_OK(queue_.Drain());
  ARROW_RETURN_NOT_OK(bucket.WriteNow(rows, has_more));
  return StayWithinBudget();
}

// A counting sort, which keeps the order of rows within a bucket. The shares point into `indices`.
std::vector<BucketSet::Share> BucketSet::Deal(int64_t begin, std::span<const uint32_t> destinations,
                                              PodVector<uint32_t>& indices) {
  row_counts_.resize(std::max<size_t>(row_counts_.size(), std::ranges::max(destinations) + 1));
  std::vector<uint32_t> seen;
  for (const uint32_t destination : destinations) {
    if (row_counts_[destination]++ == 0) seen.push_back(destination);
  }

  uint32_t* sorted = indices.Extend(destinations.size());
  std::vector<Share> shares;
  uint32_t start = 0;
  for (const uint32_t destination : seen) {
    const uint32_t count = std::exchange(row_counts_[destination], start);
    shares.push_back({&BucketOf(destination), {begin, count, sorted + start}});
    start += count;
  }
  for (uint32_t row = 0; row < destinations.size(); ++row) {
    sorted[row_counts_[destinations[row]]++] = row;
  }
  for (const uint32_t destination : seen) row_counts_[destination] = 0;
  return shares;
}

Status BucketSet::Append(const arrow::RecordBatch& batch, const std::vector<Share>& shares) {
  int64_t row_count = 0;
  for (const Share& share : shares) {
    share.bucket->BeginAppend();
    row_count += share.rows.count;
  }

  // A column that is more than one thread's part of the batch is cut into several tasks.
  struct Task {
    int column;
    std::span<const Share> shares;
  };
  std::vector<Task> tasks;
  const int64_t part_bytes = 1 + (DataBytes(batch, 0, batch.num_rows()) / pool_->thread_count());
  for (int column = 0; column < batch.num_columns(); ++column) {
    const int64_t column_bytes = DataBytes(*batch.column_data()[column], 0, batch.num_rows());
    const size_t count = std::min<size_t>(1 + (column_bytes / part_bytes), shares.size());
    for (size_t i = 0; i < count; ++i) {
      const size_t begin = shares.size() * i / count;
      const size_t end = shares.size() * (i + 1) / count;
      tasks.push_back({column, std::span(shares).subspan(begin, end - begin)});
    }
  }
  const auto copy = [&](size_t i) {
    const arrow::ArrayData& array = *batch.column_data()[tasks[i].column];
    for (const Share& share : tasks[i].shares)
      share.bucket->AppendColumn(tasks[i].column, array, share.rows);
    return Status::OK();
  };
  ARROW_RETURN_NOT_OK(
      pool_->ParallelForIf(row_count * batch.num_columns() > kParallelCells, tasks.size(), copy));

  for (const Share& share : shares) share.bucket->EndAppend(share.rows.count);
  return StayWithinBudget();
}

Status BucketSet::StayWithinBudget() {
  const MemoryBudget budget = commons_.settings.budget.Beside(index_bytes_);
  const bool is_crowded = budget.IsCrowded(std::ssize(buckets_));
  const int64_t max_gathered_bytes = budget.MaxGatheredBytes(is_crowded, commons_.settings.sorts);
  if (commons_.buffered_bytes > max_gathered_bytes) {
    for (BucketWriter* bucket : LargestFirst(&BucketWriter::buffered_memory_bytes)) {
      if (commons_.buffered_bytes <= max_gathered_bytes - budget.margin_bytes()) break;
      bucket->Evict(/*may_spill=*/is_crowded);
    }
  }
  ARROW_RETURN_NOT_OK(queue_.WaitUntilHolding(budget.MaxQueuedBytes(pool_->thread_count())));
  const auto fits = [&] {
    return commons_.buffered_bytes + commons_.encoded_bytes <= budget.max_held_bytes();
  };
  if (fits()) return Status::OK();

  // A backlog counts as if it would not compress at all, so it is the first to go.
  ARROW_RETURN_NOT_OK(queue_.Drain());
  const int64_t bytes_with_backlogs = commons_.encoded_bytes;
  for (const auto& bucket : buckets_) {
    if (bucket) ARROW_RETURN_NOT_OK(bucket->ClearBacklog());
  }
  if (commons_.encoded_bytes < bytes_with_backlogs && fits()) return Status::OK();

  int64_t held_bytes = max_gathered_bytes + commons_.encoded_bytes;
  for (BucketWriter* bucket : LargestFirst(&BucketWriter::encoded_memory_bytes)) {
    if (held_bytes <= budget.max_held_bytes() - budget.margin_bytes()) break;
    held_bytes -= bucket->encoded_memory_bytes();
    bucket->Flush();
  }
  return queue_.Drain();
}

std::vector<BucketWriter*> BucketSet::LargestFirst(int64_t (BucketWriter::*size)() const) const {
  std::vector<BucketWriter*> order;
  for (const auto& bucket : buckets_) {
    if (bucket) order.push_back(bucket.get());
  }
  std::ranges::stable_sort(order, std::greater(), size);
  return order;
}

Status BucketSet::Finish(const InterruptCheck& interrupt_check) {
  ARROW_RETURN_NOT_OK(queue_.Drain());
  const std::vector<BucketWriter*> order = LargestFirst(&BucketWriter::encoded_memory_bytes);
  constexpr size_t kBucketsPerThreadAndPoll = 32;
  const size_t step = kBucketsPerThreadAndPoll * pool_->thread_count();
  for (size_t begin = 0; begin < order.size(); begin += step) {
    ARROW_RETURN_NOT_OK(Poll(interrupt_check));
    ARROW_RETURN_NOT_OK(pool_->ParallelFor(std::min(step, order.size() - begin),
                                           [&](size_t i) { return order[begin + i]->Finish(); }));
  }
  return Status::OK();
}

std::vector<std::vector<WrittenFile>> BucketSet::TakeFiles() {
  std::vector<std::vector<WrittenFile>> files(buckets_.size());
  for (size_t i = 0; i < buckets_.size(); ++i) {
    if (buckets_[i]) buckets_[i]->MoveFilesTo(files[i]);
  }
  return files;
}

}  // namespace headrace
