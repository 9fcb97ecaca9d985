#include "maintenance/rewrite/external_sort.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "columns/data_size.h"
#include "merge/batch_pieces.h"
#include "merge/key_sort.h"
#include "merge/normal_keys.h"
#include "write/spilled_rows.h"

namespace headrace {
namespace {

// A merge holds a batch of each run, so a batch gets this share of the budget.
constexpr int64_t kMaxMergedRuns = 32;
constexpr int64_t kBatchesPerBudget = 2 * kMaxMergedRuns;

}  // namespace

class ExternalSort::RunReader {
 public:
  RunReader(const ExternalSort& sort, SpilledRun run) : sort_(&sort), run_(std::move(run)) {}

  /// Returns whether any rows are left.
  Result<bool> Fill() {
    if (batch_ && position_ < batch_->num_rows()) return true;
    if (run_.empty()) return false;
    ARROW_ASSIGN_OR_RAISE(batch_, TakeSpilledBatch(*sort_->scratch_, run_.front(), sort_->schema_));
    run_.pop_front();
    keys_ = NormalKeys(*batch_, sort_->key_);
    position_ = 0;
    return true;
  }

  std::string_view last_key() const { return keys_[batch_->num_rows() - 1]; }

  BatchPtr TakeUpTo(std::string_view key) {
    const auto rows = std::views::iota(position_, batch_->num_rows());
    const int64_t count =
        std::ranges::partition_point(rows, [&](int64_t row) { return keys_[row] <= key; }) -
        rows.begin();
    return batch_->Slice(std::exchange(position_, position_ + count), count);
  }

 private:
  const ExternalSort* sort_;
  SpilledRun run_;
  BatchPtr batch_;
  NormalKeys keys_;
  int64_t position_ = 0;
};

ExternalSort::ExternalSort(KeyColumns key, int64_t budget_bytes, ScratchFile& scratch,
                           WorkerPool& pool, InterruptCheck interrupt_check)
    : key_(std::move(key)),
      budget_bytes_(budget_bytes),
      scratch_(&scratch),
      pool_(&pool),
      interrupt_check_(std::move(interrupt_check)) {}

Status ExternalSort::Add(const BatchPtr& rows) {
  constexpr int64_t kSortBytesPerRow = 48;  // Its entry and its key, about.
  ARROW_RETURN_NOT_OK(Poll(interrupt_check_));
  if (rows->num_rows() == 0) return Status::OK();
  schema_ = rows->schema();
  held_.push_back(rows);
  held_bytes_ += DataBytes(*rows, 0, rows->num_rows()) + (kSortBytesPerRow * rows->num_rows());
  if (held_bytes_ < budget_bytes_) return Status::OK();
  held_bytes_ = 0;
  return SortInMemory(std::exchange(held_, {}), NewRun());
}

Status ExternalSort::Finish(const Sink& sink) {
  if (runs_.empty()) return SortInMemory(held_, sink);
  ARROW_RETURN_NOT_OK(SortInMemory(std::exchange(held_, {}), NewRun()));
  while (true) {
    std::vector<SpilledRun> oldest;
    for (; !runs_.empty() && std::ssize(oldest) < kMaxMergedRuns; runs_.pop_front())
      oldest.push_back(std::move(runs_.front()));
    if (runs_.empty()) return Merge(std::move(oldest), sink);
    ARROW_RETURN_NOT_OK(Merge(std::move(oldest), NewRun()));
  }
}

ExternalSort::Sink ExternalSort::NewRun() {
  return [this, &run = runs_.emplace_back()](const BatchPtr& rows) -> Status {
    ARROW_ASSIGN_OR_RAISE(const auto extent, SpillBatch(*scratch_, *rows));
    if (!extent) {
      return Error(
          ErrorKind::kInvalidArgument,
          "the rows to sort fit neither in 'write-buffer-size' nor in the scratch file that "
          "'write-buffer-spillable' and 'write-buffer-spill.max-disk-size' allow");
    }
    run.push_back(*extent);
    return Status::OK();
  };
}

Status ExternalSort::SortInMemory(const arrow::RecordBatchVector& batches, const Sink& sink) const {
  if (batches.empty()) return Status::OK();
  const PodVector<uint32_t> order = SortKeys(NormalKeys(batches, key_)).rows;
  const BatchPieces pieces(batches);
  const auto step = static_cast<size_t>(std::clamp<int64_t>(
      budget_bytes_ / kBatchesPerBudget / pieces.row_bytes(), 1, kMaxBatchRows));
  for (size_t begin = 0; begin < order.size(); begin += step) {
    ARROW_RETURN_NOT_OK(Poll(interrupt_check_));
    const auto rows = order.span().subspan(begin, std::min(step, order.size() - begin));
    ARROW_ASSIGN_OR_RAISE(const BatchPtr sorted, pieces.Gather(rows, *pool_));
    ARROW_RETURN_NOT_OK(sink(sorted));
  }
  return Status::OK();
}

// No row that is still on disk comes before the lowest of the last keys at hand.
Status ExternalSort::Merge(std::vector<SpilledRun> runs, const Sink& sink) const {
  std::vector<RunReader> readers;
  readers.reserve(runs.size());
  for (SpilledRun& run : runs) readers.emplace_back(*this, std::move(run));
  while (true) {
    std::vector<RunReader*> open;
    for (RunReader& reader : readers) {
      ARROW_ASSIGN_OR_RAISE(const bool has_rows, reader.Fill());
      if (has_rows) open.push_back(&reader);
    }
    if (open.empty()) return Status::OK();
    const std::string_view bound = std::ranges::min(open, {}, &RunReader::last_key)->last_key();
    arrow::RecordBatchVector ready;
    for (RunReader* reader : open) ready.push_back(reader->TakeUpTo(bound));
    ARROW_RETURN_NOT_OK(SortInMemory(ready, sink));
  }
}

}  // namespace headrace
