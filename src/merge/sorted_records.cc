#include "merge/sorted_records.h"

#include <algorithm>
#include <cassert>
#include <deque>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "columns/keep_rows.h"
#include "merge/folded_records.h"
#include "merge/key_sort.h"
#include "merge/normal_keys.h"
#include "merge/record_grouping.h"

namespace headrace {
namespace {

template <typename Number>
PodVector<Number> ColumnOf(const BatchPieces& records, int column) {
  PodVector<Number> numbers;
  numbers.Reserve(records.row_count());
  for (const BatchPtr& batch : records.batches())
    numbers.Append(batch->column_data()[column]->GetValues<Number>(1), batch->num_rows());
  return numbers;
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
  for (size_t key = 0; key < key_count(); ++key) {
    keep(RowsOfKey(key), order);
    if (order.size() > key_starts.span().back()) key_starts.Push(order.size());
  }
  order_ = std::move(order);
  key_starts_ = std::move(key_starts);
}

Result<SortedRecords> SortedRecords::Of(const MergeRules& rules, LeveledRecords records,
                                        WorkerPool& pool) {
  if (rules.folds() || !records.levels.empty()) {
    ARROW_ASSIGN_OR_RAISE(BatchPtr all, JoinBatches(std::move(records.batches)));
    records.batches = {std::move(all)};
  }
  return SortedRecords(rules, std::move(records), pool);
}

SortedRecords::SortedRecords(const MergeRules& rules, LeveledRecords records, WorkerPool& pool)
    : rules_(&rules),
      records_(std::move(records.batches)),
      kinds_(ColumnOf<RowKind>(records_, rules.kind_column())),
      levels_(std::move(records.levels)),
      pool_(&pool) {
  SortedKeys sorted = SortKeys(NormalKeys(records_.batches(), rules.key));
  order_ = std::move(sorted.rows);
  key_starts_ = std::move(sorted.key_starts);
  if (AreLone(0, key_count())) return;
  OrderByAge();
  // The first row of a key is its oldest, so nothing outdates that.
  if (!levels_.empty() && rules.engine != MergeEngine::kFirstRow) DropOutdated();
}

void SortedRecords::OrderByAge() {
  const PodVector<int64_t> numbers = ColumnOf<int64_t>(records_, rules_->sequence_column());
  const bool has_sequence_fields = rules_->has_sequence_fields();
  // A writer numbers its records as they come.
  if (!has_sequence_fields && std::ranges::is_sorted(numbers.span())) return;
  const NormalKeys ages =
      has_sequence_fields
          ? NormalKeys(records_.batches(), rules_->sequence_fields, rules_->sequence_descends)
          : NormalKeys();
  const auto is_older = [&](uint32_t left, uint32_t right) {
    const int order = has_sequence_fields ? ages[left].compare(ages[right]) : 0;
    return order != 0 ? order < 0
                      : std::pair(numbers[left], left) < std::pair(numbers[right], right);
  };
  for (size_t key = 0; key < key_count(); ++key) {
    const std::span rows(&order_[key_starts_[key]], RowsOfKey(key).size());
    if (!std::ranges::is_sorted(rows, is_older)) std::ranges::sort(rows, is_older);
  }
}

void SortedRecords::DropOutdated() {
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
  for (size_t key = 0; key < key_count(); ++key) {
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

bool SortedRecords::HasRetractions() const {
  return std::ranges::any_of(kinds_.span(), IsRetraction);
}

// Each batch makes pages of its own, and even ones compress better than full ones and a scrap.
size_t SortedRecords::RowsAtOnce(size_t count) const {
  const size_t most =
      std::clamp<int64_t>((int64_t{8} << 20) / records_.row_bytes(), 1, kMaxBatchRows);
  const size_t batch_count = std::max<size_t>((count + most - 1) / most, 1);
  return (count + batch_count - 1) / batch_count;
}

std::span<const uint32_t> SortedRecords::RowsOfKey(size_t key) const {
  assert(key < key_count() && key_starts_[key] < key_starts_[key + 1]);
  return order_.span().subspan(key_starts_[key], key_starts_[key + 1] - key_starts_[key]);
}

Status SortedRecords::ForEachRecord(const BatchSink& sink) const {
  const size_t step = RowsAtOnce(order_.size());
  for (size_t begin = 0; begin < order_.size(); begin += step) {
    ARROW_ASSIGN_OR_RAISE(
        const BatchPtr records,
        records_.Gather(order_.span().subspan(begin, std::min(step, order_.size() - begin)),
                        *pool_));
    ARROW_RETURN_NOT_OK(sink(records));
  }
  return Status::OK();
}

bool SortedRecords::AreLone(size_t first_key, size_t end_key) const {
  return key_starts_[end_key] - key_starts_[first_key] == end_key - first_key;
}

Status SortedRecords::ForEachMerged(const BatchSink& sink) const {
  const size_t step = RowsAtOnce(key_count());
  for (size_t begin = 0; begin < key_count(); begin += step) {
    const size_t end = std::min(begin + step, key_count());
    ARROW_ASSIGN_OR_RAISE(const BatchPtr records, !rules_->folds() || AreLone(begin, end)
                                                      ? Pick(begin, end)
                                                      : Fold(begin, end, /*settles=*/false));
    if (records->num_rows() > 0) ARROW_RETURN_NOT_OK(sink(records));
  }
  return Status::OK();
}

Status SortedRecords::ForEachSettled(const std::function<Status(const MergedRows&)>& sink) const {
  const bool has_retractions = HasRetractions();
  const size_t step = RowsAtOnce(key_count());
  for (size_t begin = 0; begin < key_count(); begin += step) {
    const size_t end = std::min(begin + step, key_count());
    const bool folds = rules_->folds() && (has_retractions || !AreLone(begin, end));
    MergedRows merged = {.after = nullptr, .source = joined()};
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
  const bool has_retractions = rules_->folds() && HasRetractions();
  const size_t step = RowsAtOnce(key_count());
  for (size_t begin = 0; begin < key_count(); begin += step) {
    const size_t end = std::min(begin + step, key_count());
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

// Under every engine, the only record of a key is its result as it is.
std::optional<uint32_t> SortedRecords::PickedRowOf(size_t key) const {
  const std::span<const uint32_t> rows = RowsOfKey(key);
  const bool takes_first = rules_->engine == MergeEngine::kFirstRow;
  if ((!takes_first && !rules_->ignores_deletes) || rows.size() == 1) return rows.back();
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint32_t row = rows[takes_first ? i : rows.size() - 1 - i];
    if (!IsRetraction(kinds_[row])) return row;
  }
  return std::nullopt;
}

Result<BatchPtr> SortedRecords::Pick(size_t first_key, size_t end_key) const {
  PodVector<uint32_t> picked;
  picked.Reserve(end_key - first_key);
  for (size_t key = first_key; key < end_key; ++key) {
    if (const std::optional<uint32_t> row = PickedRowOf(key)) picked.Push(*row);
  }
  return records_.Gather(picked.span(), *pool_);
}

Result<BatchPtr> SortedRecords::Fold(size_t first_key, size_t end_key, bool settles) const {
  // As in Java, a lookup makes a row of an aggregate even of a lone retraction. As a retraction it
  // might be dropped, and the values that it takes back would then be missing from later sums.
  const bool folds_lone_retractions = settles && rules_->looks_up_keys && !levels_.empty() &&
                                      rules_->engine == MergeEngine::kAggregation &&
                                      !rules_->ignores_deletes;
  KeyFold fold(*rules_, *joined());
  FoldedRecords folded(*rules_, *joined(), fold);
  for (size_t key = first_key; key < end_key; ++key) {
    const std::span<const uint32_t> rows = RowsOfKey(key);
    const bool must_fold =
        folds_lone_retractions && IsRetraction(kinds_[rows[0]]) && levels_[rows[0]] == 0;
    ARROW_RETURN_NOT_OK(must_fold ? folded.AddFoldedRow(rows) : folded.AddRow(rows));
  }
  return folded.Finish();
}

Result<std::vector<BatchPtr>> SortedRecords::FoldInLayers(size_t first_key, size_t end_key,
                                                          MergeScope scope) const {
  const bool is_new = scope == MergeScope::kWriteBuffer || scope == MergeScope::kReplay;
  const bool is_oldest = scope == MergeScope::kOldestRuns;
  RecordGrouping grouping(*rules_, *joined(), is_oldest);
  KeyFold fold(*rules_, *joined());
  std::deque<FoldedRecords> layers;
  for (size_t key = first_key; key < end_key; ++key) {
    ARROW_ASSIGN_OR_RAISE(const auto groups, grouping.Split(RowsOfKey(key), fold));
    if (scope == MergeScope::kWriteBuffer && groups.size() > RecordGrouping::kMaxNewGroups) {
      return Error(
          ErrorKind::kInvalidData,
          "the key {} has more than {} changes in one commit that cannot be merged without "
          "its older rows, such as retractions and the factors of a DECIMAL product; commit more "
          "often",
          Value(rules_->KeyAt(*joined(), groups[0][0])).ToString(), RecordGrouping::kMaxNewGroups);
    }
    for (size_t layer = 0; layer < groups.size(); ++layer) {
      if (layer == layers.size()) layers.emplace_back(*rules_, *joined(), fold);
      const RecordGrouping::Group rows = groups[layer];
      if (is_oldest && groups.size() == 1 && rows.size() == 1 && rules_->MayForget(kinds_[rows[0]]))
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
