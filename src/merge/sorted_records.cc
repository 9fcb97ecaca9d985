#include "merge/sorted_records.h"

#include <algorithm>
#include <cassert>
#include <deque>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "columns/data_size.h"
#include "columns/keep_rows.h"
#include "merge/folded_records.h"
#include "merge/normal_keys.h"
#include "merge/record_grouping.h"

namespace headrace {
namespace {

// Most comparisons end at the first eight bytes, which are kept beside the row's number.
struct SortEntry {
  static SortEntry Of(std::string_view key, uint32_t row) {
    uint64_t prefix = 0;
    std::memcpy(&prefix, key.data(), std::min(key.size(), sizeof(prefix)));
    return {__builtin_bswap64(prefix), row};
  }

  uint64_t prefix;
  uint32_t row;
};

// What a read or a compaction brings is a few sorted runs, which are cheaper to merge.
template <typename Less>
void Sort(std::span<SortEntry> entries, const Less& less) {
  constexpr size_t kMaxRuns = 8;
  std::vector<std::span<SortEntry>::iterator> ends;
  for (auto at = entries.begin(); at != entries.end(); ends.push_back(at)) {
    if (ends.size() == kMaxRuns) {
      std::ranges::sort(entries, less);
      return;
    }
    at = std::is_sorted_until(at, entries.end(), less);
  }
  for (size_t i = 1; i < ends.size(); ++i)
    std::inplace_merge(entries.begin(), ends[i - 1], ends[i], less);
}

template <typename Test>
Result<BatchPtr> WithoutKinds(const BatchPtr& records, const Test& is_dropped) {
  const std::span<const RowKind> kinds = KindsOf(*records);
  if (std::ranges::none_of(kinds, is_dropped)) return records;
  return KeepRows(records, [&](int64_t row) { return !is_dropped(kinds[row]); });
}

}  // namespace

// Calls `keep` with the rows of each key, and where to put those of them that stay.
template <typename Keep>
void SortedRecords::KeepRecords(const Keep& keep) {
  PodVector<uint32_t> order;
  PodVector<uint32_t> key_starts;
  key_starts.Push(0);
  for (size_t key = 0; key + 1 < key_starts_.size(); ++key) {
    keep(RowsOfKey(key), order);
    if (order.size() > key_starts.span().back()) key_starts.Push(order.size());
  }
  order_ = std::move(order);
  key_starts_ = std::move(key_starts);
}

SortedRecords::SortedRecords(const MergeRules& rules, LeveledRecords records, WorkerPool& pool)
    : rules_(&rules),
      records_(std::move(records.batch)),
      levels_(std::move(records.levels)),
      pool_(&pool) {
  const NormalKeys keys(*records_, rules.key);
  const bool has_sequence_fields = rules.has_sequence_fields();
  const NormalKeys ages =
      has_sequence_fields ? NormalKeys(*records_, rules.sequence_fields, rules.sequence_descends)
                          : NormalKeys();
  const auto* numbers = records_->column_data(rules.sequence_column())->GetValues<int64_t>(1);

  PodVector<SortEntry> storage;
  const std::span entries(storage.Extend(records_->num_rows()), records_->num_rows());
  for (uint32_t row = 0; row < entries.size(); ++row) entries[row] = SortEntry::Of(keys[row], row);
  Sort(entries, [&](const SortEntry& left, const SortEntry& right) {
    if (left.prefix != right.prefix) return left.prefix < right.prefix;
    int order = keys[left.row].compare(keys[right.row]);
    if (order == 0 && has_sequence_fields) order = ages[left.row].compare(ages[right.row]);
    return order != 0
               ? order < 0
               : std::pair(numbers[left.row], left.row) < std::pair(numbers[right.row], right.row);
  });

  for (uint32_t i = 0; i < entries.size(); ++i) {
    if (i == 0 || entries[i].prefix != entries[i - 1].prefix ||
        keys[entries[i].row] != keys[entries[i - 1].row])
      key_starts_.Push(i);
    order_.Push(entries[i].row);
  }
  key_starts_.Push(static_cast<uint32_t>(entries.size()));

  // The first row of a key is its oldest, so nothing outdates that.
  if (levels_.empty() || rules.engine == MergeEngine::kFirstRow ||
      AreLone(0, key_starts_.size() - 1))
    return;
  KeepRecords([&](std::span<const uint32_t> rows, PodVector<uint32_t>& kept) {
    const int64_t settled = SettledRowAmong(rows);
    for (const uint32_t row : rows) {
      if (levels_[row] == 0 || std::cmp_equal(row, settled)) kept.Push(row);
    }
  });
}

// The lowest level has the newest of the settled records.
int64_t SortedRecords::SettledRowAmong(std::span<const uint32_t> rows) const {
  int64_t found = MergedRows::kNoRow;
  if (levels_.empty()) return found;
  for (const uint32_t row : rows) {
    if (levels_[row] > 0 && (found == MergedRows::kNoRow || levels_[row] < levels_[found]))
      found = row;
  }
  return found;
}

PodVector<uint32_t> SortedRecords::RowsOfUnsettledKeys() const {
  PodVector<uint32_t> rows;
  for (size_t key = 0; key + 1 < key_starts_.size(); ++key) {
    if (SettledRowAmong(RowsOfKey(key)) == MergedRows::kNoRow) rows.Push(RowsOfKey(key)[0]);
  }
  return rows;
}

void SortedRecords::DropKeys(const std::vector<bool>& is_marked) {
  KeepRecords([&](std::span<const uint32_t> rows, PodVector<uint32_t>& kept) {
    if (std::ranges::none_of(rows, [&](uint32_t row) { return is_marked[row]; }))
      kept.Append(rows.data(), rows.size());
  });
}

size_t SortedRecords::RowsAtOnce() const {
  const int64_t row_bytes = 1 + (DataBytes(*records_, 0, records_->num_rows()) /
                                 std::max<int64_t>(records_->num_rows(), 1));
  return std::clamp<int64_t>((int64_t{8} << 20) / row_bytes, 1, kMaxBatchRows);
}

std::span<const uint32_t> SortedRecords::RowsOfKey(size_t key) const {
  assert(key + 1 < key_starts_.size() && key_starts_[key] < key_starts_[key + 1]);
  return order_.span().subspan(key_starts_[key], key_starts_[key + 1] - key_starts_[key]);
}

Status SortedRecords::ForEachRecord(const BatchSink& sink) const {
  const size_t step = RowsAtOnce();
  for (size_t begin = 0; begin < order_.size(); begin += step) {
    ARROW_ASSIGN_OR_RAISE(
        const BatchPtr records,
        Gather(order_.span().subspan(begin, std::min(step, order_.size() - begin))));
    ARROW_RETURN_NOT_OK(sink(records));
  }
  return Status::OK();
}

bool SortedRecords::AreLone(size_t first_key, size_t end_key) const {
  return key_starts_[end_key] - key_starts_[first_key] == end_key - first_key;
}

Status SortedRecords::ForEachMerged(const BatchSink& sink) const {
  const size_t key_count = key_starts_.size() - 1;
  const size_t step = RowsAtOnce();
  for (size_t begin = 0; begin < key_count; begin += step) {
    const size_t end = std::min(begin + step, key_count);
    ARROW_ASSIGN_OR_RAISE(const BatchPtr records, !rules_->folds() || AreLone(begin, end)
                                                      ? Pick(begin, end)
                                                      : Fold(begin, end, /*settles=*/false));
    if (records->num_rows() > 0) ARROW_RETURN_NOT_OK(sink(records));
  }
  return Status::OK();
}

Status SortedRecords::ForEachSettled(const std::function<Status(const MergedRows&)>& sink) const {
  const bool has_retractions = std::ranges::any_of(KindsOf(*records_), IsRetraction);
  const size_t key_count = key_starts_.size() - 1;
  const size_t step = RowsAtOnce();
  for (size_t begin = 0; begin < key_count; begin += step) {
    const size_t end = std::min(begin + step, key_count);
    const bool folds = rules_->folds() && (has_retractions || !AreLone(begin, end));
    MergedRows merged = {.after = nullptr, .source = records_};
    ARROW_ASSIGN_OR_RAISE(merged.after,
                          folds ? Fold(begin, end, /*settles=*/true) : Pick(begin, end));
    for (size_t key = begin; key < end; ++key) {
      if (!folds && !PickedRowOf(key)) continue;
      const std::span<const uint32_t> rows = RowsOfKey(key);
      merged.before_rows.Push(SettledRowAmong(rows));
      merged.has_new_records.push_back(
          levels_.empty() ||
          std::ranges::any_of(rows, [&](uint32_t row) { return levels_[row] == 0; }));
    }
    if (merged.after->num_rows() > 0) ARROW_RETURN_NOT_OK(sink(merged));
  }
  return Status::OK();
}

Status SortedRecords::ForEachLayer(MergeScope scope, const LayerSink& sink) const {
  const bool has_retractions =
      rules_->folds() && std::ranges::any_of(KindsOf(*records_), IsRetraction);
  const size_t key_count = key_starts_.size() - 1;
  const size_t step = RowsAtOnce();
  for (size_t begin = 0; begin < key_count; begin += step) {
    const size_t end = std::min(begin + step, key_count);
    std::vector<BatchPtr> layers(1);
    if (rules_->folds() && (has_retractions || !AreLone(begin, end))) {
      ARROW_ASSIGN_OR_RAISE(layers, FoldInLayers(begin, end, scope));
    } else {
      ARROW_ASSIGN_OR_RAISE(layers[0], Pick(begin, end));
      ARROW_ASSIGN_OR_RAISE(layers[0], scope == MergeScope::kOldestRuns
                                           ? WithoutSpentRetractions(*rules_, layers[0])
                                           : layers[0]);
    }
    for (size_t layer = 0; layer < layers.size(); ++layer) {
      if (layers[layer]->num_rows() > 0) ARROW_RETURN_NOT_OK(sink(layer, layers[layer]));
    }
  }
  return Status::OK();
}

Result<BatchPtr> SortedRecords::Gather(std::span<const uint32_t> rows) const {
  const arrow::UInt32Array indices(std::ssize(rows), arrow::Buffer::Wrap(rows.data(), rows.size()));
  const std::vector<ArrayPtr>& sources = records_->columns();
  std::vector<ArrayPtr> columns(sources.size());
  ARROW_RETURN_NOT_OK(pool_->ParallelForIf(
      std::ssize(rows) * std::ssize(columns) > kParallelCells, columns.size(),
      [&](size_t i) { return TakeRows(*sources[i], indices).Value(&columns[i]); }));
  return arrow::RecordBatch::Make(records_->schema(), std::ssize(rows), std::move(columns));
}

// Under every engine, the only record of a key is its result as it is.
std::optional<uint32_t> SortedRecords::PickedRowOf(size_t key) const {
  const std::span<const uint32_t> rows = RowsOfKey(key);
  if (rows.size() == 1) return rows[0];
  const bool takes_first = rules_->engine == MergeEngine::kFirstRow;
  if (!takes_first && !rules_->ignores_deletes) return rows.back();
  const std::span<const RowKind> kinds = KindsOf(*records_);
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint32_t row = rows[takes_first ? i : rows.size() - 1 - i];
    if (!IsRetraction(kinds[row])) return row;
  }
  return std::nullopt;
}

Result<BatchPtr> SortedRecords::Pick(size_t first_key, size_t end_key) const {
  PodVector<uint32_t> picked;
  for (size_t key = first_key; key < end_key; ++key) {
    if (const std::optional<uint32_t> row = PickedRowOf(key)) picked.Push(*row);
  }
  return Gather(picked.span());
}

Result<BatchPtr> SortedRecords::Fold(size_t first_key, size_t end_key, bool settles) const {
  // As in Java, a lookup makes a row of an aggregate even of a lone retraction. As a retraction it
  // might be dropped, and the values that it takes back would then be missing from later sums.
  const bool folds_lone_retractions = settles && rules_->looks_up_keys && !levels_.empty() &&
                                      rules_->engine == MergeEngine::kAggregation &&
                                      !rules_->ignores_deletes;
  const std::span<const RowKind> kinds = KindsOf(*records_);
  KeyFold fold(*rules_, *records_);
  FoldedRecords folded(*rules_, *records_, fold);
  for (size_t key = first_key; key < end_key; ++key) {
    const std::span<const uint32_t> rows = RowsOfKey(key);
    const bool must_fold =
        folds_lone_retractions && IsRetraction(kinds[rows[0]]) && levels_[rows[0]] == 0;
    ARROW_RETURN_NOT_OK(must_fold ? folded.AddFoldedRow(rows) : folded.AddRow(rows));
  }
  return folded.Finish();
}

Result<std::vector<BatchPtr>> SortedRecords::FoldInLayers(size_t first_key, size_t end_key,
                                                          MergeScope scope) const {
  const bool is_new = scope == MergeScope::kWriteBuffer || scope == MergeScope::kReplay;
  const bool is_oldest = scope == MergeScope::kOldestRuns;
  const std::span<const RowKind> kinds = KindsOf(*records_);
  RecordGrouping grouping(*rules_, *records_, is_oldest);
  KeyFold fold(*rules_, *records_);
  std::deque<FoldedRecords> layers;
  for (size_t key = first_key; key < end_key; ++key) {
    ARROW_ASSIGN_OR_RAISE(const auto groups, grouping.Split(RowsOfKey(key), fold));
    if (scope == MergeScope::kWriteBuffer && groups.size() > RecordGrouping::kMaxNewGroups) {
      return Error(
          ErrorKind::kInvalidData,
          "the key {} has more than {} changes in one commit that cannot be merged without "
          "its older rows, such as retractions and the factors of a DECIMAL product; commit more "
          "often",
          Value(rules_->KeyAt(*records_, groups[0][0])).ToString(), RecordGrouping::kMaxNewGroups);
    }
    for (size_t layer = 0; layer < groups.size(); ++layer) {
      if (layer == layers.size()) layers.emplace_back(*rules_, *records_, fold);
      const RecordGrouping::Group rows = groups[layer];
      if (is_oldest && groups.size() == 1 && rows.size() == 1 && rules_->MayForget(kinds[rows[0]]))
        continue;
      ARROW_RETURN_NOT_OK(is_new && grouping.MayRemoveRow(rows[0])
                              ? layers[layer].AddEmptyDelete(rows[0])
                              : layers[layer].AddRecord(rows));
    }
  }
  std::vector<BatchPtr> batches(layers.size());
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    ARROW_ASSIGN_OR_RAISE(batches[layer], layers[layer].Finish());
  }
  return batches;
}

std::span<const RowKind> KindsOf(const arrow::RecordBatch& records) {
  return {records.column_data().back()->GetValues<RowKind>(1),
          static_cast<size_t>(records.num_rows())};
}

BatchPtr WithKind(const arrow::RecordBatch& records, RowKind kind) {
  PodVector<RowKind> kinds;
  kinds.Fill(records.num_rows(), kind);
  std::vector<ArrayPtr> columns = records.columns();
  columns.back() = std::make_shared<arrow::Int8Array>(records.num_rows(), kinds.Release());
  return arrow::RecordBatch::Make(records.schema(), records.num_rows(), std::move(columns));
}

Result<BatchPtr> WithoutRetractions(const BatchPtr& records) {
  return WithoutKinds(records, IsRetraction);
}

Result<BatchPtr> RetractionsAmong(const BatchPtr& records) {
  return WithoutKinds(records, std::not_fn(IsRetraction));
}

Result<BatchPtr> WithEmptyDeletes(const MergeRules& rules, const BatchPtr& records) {
  if (!rules.folds() || std::ranges::none_of(KindsOf(*records), IsRetraction)) return records;
  const RecordGrouping grouping(rules, *records, /*are_oldest=*/false);
  KeyFold fold(rules, *records);
  FoldedRecords result(rules, *records, fold);
  for (uint32_t row = 0; row < records->num_rows(); ++row) {
    ARROW_RETURN_NOT_OK(grouping.MayRemoveRow(row) ? result.AddEmptyDelete(row)
                                                   : result.AddRecord({&row, 1}));
  }
  return result.Finish();
}

Result<BatchPtr> WithoutSpentRetractions(const MergeRules& rules, const BatchPtr& records) {
  return WithoutKinds(records,
                      [&](RowKind kind) { return IsRetraction(kind) && rules.MayForget(kind); });
}

}  // namespace headrace
