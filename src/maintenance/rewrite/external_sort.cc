#include "maintenance/rewrite/external_sort.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/bytes.h"
#include "base/error.h"
#include "columns/column_buffer.h"
#include "columns/data_size.h"
#include "merge/normal_keys.h"
#include "write/spilled_rows.h"

namespace headrace {
namespace {

// A merge holds a batch of each run, so a batch gets this share of the budget.
constexpr int64_t kMaxMergedRuns = 32;
constexpr int64_t kBatchesPerBudget = 2 * kMaxMergedRuns;

struct SortEntry {
  uint64_t prefix;  // The first bytes of the key, which decide most comparisons.
  uint32_t batch;
  uint32_t row;
};

uint64_t PrefixOfKey(std::string_view key) {
  uint64_t prefix = 0;
  std::memcpy(&prefix, key.data(), std::min(key.size(), sizeof(prefix)));
  return __builtin_bswap64(prefix);
}

BatchPtr GatherEntries(const arrow::RecordBatchVector& batches,
                       std::span<const SortEntry> entries) {
  arrow::ArrayDataVector columns = batches[0]->column_data();
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto gathered = ColumnBuffer::Make(columns[i]->type);
    for (const SortEntry& entry : entries)
      gathered->Append(*batches[entry.batch]->column_data()[i], {entry.row, 1});
    columns[i] = gathered->Finish();
  }
  return arrow::RecordBatch::Make(batches[0]->schema(), std::ssize(entries), std::move(columns));
}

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
                           InterruptCheck interrupt_check)
    : key_(std::move(key)),
      budget_bytes_(budget_bytes),
      scratch_(&scratch),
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
  std::vector<NormalKeys> keys;
  std::vector<SortEntry> entries;
  int64_t total_bytes = 0;
  for (uint32_t batch = 0; batch < batches.size(); ++batch) {
    const NormalKeys& of_batch = keys.emplace_back(*batches[batch], key_);
    for (uint32_t row = 0; row < batches[batch]->num_rows(); ++row)
      entries.push_back({PrefixOfKey(of_batch[row]), batch, row});
    total_bytes += DataBytes(*batches[batch], 0, batches[batch]->num_rows());
  }
  if (entries.empty()) return Status::OK();
  std::ranges::sort(entries, [&](const SortEntry& one, const SortEntry& other) {
    return one.prefix != other.prefix ? one.prefix < other.prefix
                                      : keys[one.batch][one.row] < keys[other.batch][other.row];
  });
  const int64_t row_bytes = std::max<int64_t>(total_bytes / std::ssize(entries), 1);
  const auto step = static_cast<size_t>(
      std::clamp<int64_t>(budget_bytes_ / kBatchesPerBudget / row_bytes, 1, kMaxBatchRows));
  for (size_t begin = 0; begin < entries.size(); begin += step) {
    ARROW_RETURN_NOT_OK(Poll(interrupt_check_));
    ARROW_RETURN_NOT_OK(sink(GatherEntries(
        batches, std::span(entries).subspan(begin, std::min(step, entries.size() - begin)))));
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
