#include "merge/record_grouping.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

namespace headrace {

using Reach = Aggregator::Reach;

RecordGrouping::RecordGrouping(const MergeRules& rules, const arrow::RecordBatch& records,
                               bool are_oldest)
    : rules_(&rules),
      records_(&records),
      kinds_(records.column_data(rules.kind_column())->GetValues<RowKind>(1)),
      has_no_older_records_(are_oldest && !rules.has_sequence_fields()),
      aggregates_(rules.engine == MergeEngine::kAggregation),
      removes_rows_(rules.RemovesRows()) {
  for (int column = 0; column < std::ssize(rules.fields); ++column) {
    if (rules.is_constant[column]) continue;
    value_columns_.push_back(column);
    if (!rules.fields[column].type.nullable()) required_columns_.push_back(column);
    const std::optional<Aggregator>& function = rules.aggregators[column];
    const Reach reach = ReachOf(column);
    // In a sequence group, a record is late if a stored one has a higher sequence.
    const bool is_ordered_by_group = rules.is_grouped[column] && function &&
                                     reach != Reach::kAllInAnyOrder && reach != Reach::kLast;
    if (rules.has_sequence_fields() || is_ordered_by_group) columns_with_order_.push_back(column);
    if (function && function->rounds_to_scale()) rounding_columns_.push_back(column);
    if (function && function->may_remove()) removing_columns_.push_back(column);
    if (function && function->limits_keys()) limited_columns_.push_back(column);
    // The fold of these records is an insert, which must give such a column some value.
    if (function && function->ignores_retractions() &&
        (reach == Reach::kLast || reach == Reach::kFirst || !rules.fields[column].type.nullable()))
      folds_retractions_alone_ = false;
  }
}

Result<std::span<const RecordGrouping::Group>> RecordGrouping::Split(Group rows, KeyFold& fold) {
  KeepThoseWithAnEffect(rows);
  groups_.clear();
  const bool is_one_group =
      kept_.size() == 1 || (!kept_.empty() && has_no_older_records_ && CanFoldFromNothing());
  fold.set_lifts_key_limits(!is_one_group);
  if (is_one_group) {
    groups_.emplace_back(kept_);
  } else if (!kept_.empty()) {
    FormGroups();
  }
  ARROW_RETURN_NOT_OK(SplitWhereNullsRemain(fold));
  return std::span<const Group>(groups_);
}

void RecordGrouping::FormGroups() {
  ends_.assign(kept_.size(), End::kNo);
  bool has_retractions = false;
  for (size_t at = 0; at < kept_.size(); ++at) {
    if (!IsRetractionAt(at)) continue;
    has_retractions = true;
    // In a folded insert, the sequence of a retraction could bring a removed row back.
    if (MayRemoveRow(kept_[at]) || (removes_rows_ && !aggregates_)) Isolate(at);
  }
  for (size_t i = 0; has_retractions && i < value_columns_.size(); ++i)
    IsolateRetractionsOf(value_columns_[i]);
  for (const int column : removing_columns_) IsolateRemovalsOf(column);
  for (const int column : rounding_columns_) SeparateFactorsOf(column);
  for (const int column : columns_with_order_) LeaveRoomForLateRecords(column);
  LimitGroupsForLateRecords();
  LeaveLimitsToReaders();

  for (size_t begin = 0, at = 0; at < kept_.size(); ++at) {
    if (ends_[at] != End::kNo || at + 1 == kept_.size())
      AddGroup(std::exchange(begin, at + 1), at + 1);
  }
}

// Retractions can leave a null in a NOT NULL column, which no record can hold.
Status RecordGrouping::SplitWhereNullsRemain(KeyFold& fold) {
  const auto is_insert = [&](uint32_t row) { return !IsRetraction(kinds_[row]); };
  if (required_columns_.empty() || std::ranges::all_of(kept_, is_insert)) return Status::OK();
  for (const Group group : std::exchange(groups_, {})) {
    ARROW_ASSIGN_OR_RAISE(size_t size, SizeOfStorableStart(group, fold));
    if (size < group.size() && std::ranges::none_of(group.first(size), is_insert)) size = 1;
    groups_.push_back(group.first(size));
    for (size_t at = size; at < group.size(); ++at) groups_.push_back(group.subspan(at, 1));
  }
  return Status::OK();
}

Result<size_t> RecordGrouping::SizeOfStorableStart(Group group, KeyFold& fold) const {
  const auto is_null = [&](int column) { return fold.values()[column].is_null(); };
  for (size_t size = group.size(); size > 1; --size) {
    ARROW_RETURN_NOT_OK(fold.Fold(group.first(size)));
    if (std::ranges::none_of(required_columns_, is_null)) return size;
    // A write would be refused by now, so the search need not go on.
    if (group.size() - size > kMaxNewGroups) break;
  }
  return 1;
}

bool RecordGrouping::MayRemoveRow(uint32_t row) const {
  if (kinds_[row] != RowKind::kDelete) return false;
  return rules_->removes_row_on_delete ||
         std::ranges::any_of(rules_->groups, [&](const MergeRules::SequenceGroup& group) {
           return group.removes_row && HasAnyValue(group.order.indices, row);
         });
}

bool RecordGrouping::HasValueAt(int column, size_t at) const {
  return records_->column_data()[column]->IsValid(kept_[at]);
}

bool RecordGrouping::HasAnyValue(const std::vector<int>& columns, uint32_t row) const {
  return std::ranges::any_of(
      columns, [&](int column) { return records_->column_data()[column]->IsValid(row); });
}

Reach RecordGrouping::ReachOf(int column) const {
  if (const std::optional<Aggregator>& function = rules_->aggregators[column])
    return function->reach();
  return rules_->is_grouped[column] ? Reach::kLast : Reach::kLastNonNull;
}

// Whether the record can change what the column holds.
bool RecordGrouping::Changes(int column, size_t at) const {
  const std::optional<Aggregator>& function = rules_->aggregators[column];
  if (IsRetractionAt(at) && ((function && function->ignores_retractions()) ||
                             (!aggregates_ && !rules_->is_grouped[column])))
    return false;
  const Reach reach = ReachOf(column);
  return reach == Reach::kLast || reach == Reach::kFirst || HasValueAt(column, at);
}

void RecordGrouping::EndGroupAt(size_t at, End reason) { ends_[at] = std::max(ends_[at], reason); }

void RecordGrouping::Isolate(size_t at) {
  if (at > 0) EndGroupAt(at - 1, End::kAlways);
  EndGroupAt(at, End::kAlways);
}

void RecordGrouping::KeepThoseWithAnEffect(Group rows) {
  // Without sequence groups, a partial update passes over the retractions that remove no row.
  const bool skips_retractions = !aggregates_ && rules_->groups.empty() &&
                                 (rules_->removes_row_on_delete || rules_->ignores_deletes);
  kept_.clear();
  for (const uint32_t row : rows) {
    if (rules_->removes_row_on_delete && kinds_[row] == RowKind::kDelete) {
      kept_.clear();
    } else if (skips_retractions && IsRetraction(kinds_[row])) {
      continue;
    }
    kept_.push_back(row);
  }
}

// Whether one record can hold all that a fold knows once it has had the kept records.
bool RecordGrouping::CanFoldFromNothing() const {
  const bool has_insert =
      std::ranges::any_of(kept_, [&](uint32_t row) { return !IsRetraction(kinds_[row]); });
  if (aggregates_) return has_insert || folds_retractions_alone_;
  // In a sequence group, a first value that came late can still give way, unlike one in an insert.
  for (const int column : columns_with_order_) {
    const std::optional<Aggregator>& function = rules_->aggregators[column];
    for (size_t at = 0; function && function->keeps_first() && at < kept_.size(); ++at) {
      if (IsRetractionAt(at) || !HasValueAt(column, at)) return false;
    }
  }
  const uint32_t first = kept_[0];
  if (!IsRetraction(kinds_[first]) || MayRemoveRow(first)) return true;
  // A partial update starts from the values of a first retraction. In an insert, those of a group
  // would be passed over if it has no sequence.
  return has_insert && std::ranges::all_of(rules_->groups, [&](const auto& group) {
           return HasAnyValue(group.order.indices, first) || !HasAnyValue(group.columns, first);
         });
}

// A folded record is an insert, which can take nothing from older records but by a sum.
void RecordGrouping::IsolateRetractionsOf(int column) {
  const std::optional<Aggregator>& function = rules_->aggregators[column];
  if (!function || function->retracts_by_adding()) return;
  const Reach reach = function->reach();
  const bool is_grouped = rules_->is_grouped[column];
  if (reach == Reach::kLast && !is_grouped) return;  // An insert's null replaces the value too.
  // Even a retraction that is ignored moves the sequence of its group.
  const bool follows_sequence = is_grouped && reach != Reach::kAllInAnyOrder;
  for (size_t at = kept_.size(); at-- > 0;) {
    const bool changes = Changes(column, at);
    if (IsRetractionAt(at) && (changes || follows_sequence)) Isolate(at);
    if (changes && reach == Reach::kLastNonNull && !is_grouped) return;
  }
}

// A fold would carry out a removal among its own records, and leave nothing of it for older ones.
void RecordGrouping::IsolateRemovalsOf(int column) {
  const std::optional<Aggregator>& function = rules_->aggregators[column];
  for (size_t at = 0; function && at < kept_.size(); ++at) {
    if (!IsRetractionAt(at) && function->Removes(*records_->column_data()[column], kept_[at]))
      Isolate(at);
  }
}

// With sequence fields no record is ever known to be the oldest, so the groups must be limited.
void RecordGrouping::SeparateFactorsOf(int column) {
  const End reason = rules_->has_sequence_fields() ? End::kForLateRecords : End::kAlways;
  for (size_t at = 0; at < kept_.size(); ++at) {
    if (Changes(column, at)) EndGroupAt(at, reason);
  }
}

// A fold moves the values of a group to the place of its last record. So a group must end at each
// value that a late record could come just behind, to some effect.
void RecordGrouping::LeaveRoomForLateRecords(int column) {
  const auto all = std::views::iota(size_t{0}, kept_.size());
  auto changes = all | std::views::filter([&](size_t at) { return Changes(column, at); });
  const Reach reach = ReachOf(column);
  if (rules_->is_grouped[column]) {
    for (const size_t at : all) EndGroupAt(at, End::kForLateRecords);
  } else if (changes.empty()) {
    return;
  } else if (reach == Reach::kLast || reach == Reach::kLastNonNull) {
    const size_t last = changes.back();
    IsRetractionAt(last) ? Isolate(last) : EndGroupAt(last, End::kAlways);
  } else if (reach == Reach::kAllInOrder || removes_rows_) {
    for (const size_t at : changes) EndGroupAt(at, End::kForLateRecords);
  } else if (reach != Reach::kAllInAnyOrder) {
    EndGroupAt(changes.front(), End::kAlways);
  }
}

void RecordGrouping::LimitGroupsForLateRecords() {
  size_t group_count = 1;
  for (size_t at = kept_.size() - 1; at-- > 0;) {
    if (ends_[at] == End::kForLateRecords && ++group_count > kMaxGroupsForLateRecords)
      ends_[at] = End::kNo;
  }
}

// Which nested keys fit a `count-limit` depends on the older records, so these groups are folded
// without it. A reader takes a key's only record as it is, so there must then be two.
void RecordGrouping::LeaveLimitsToReaders() {
  const auto may_exceed = [&](int column) {
    const std::optional<Aggregator>& function = rules_->aggregators[column];
    return function && function->MayExceedLimit(*records_->column_data()[column], kept_);
  };
  if (std::ranges::any_of(limited_columns_, may_exceed) &&
      std::all_of(ends_.begin(), ends_.end() - 1, [](End end) { return end == End::kNo; }))
    EndGroupAt(kept_.size() - 2, End::kAlways);
}

// A partial update that begins with a retraction would start from that one's values.
void RecordGrouping::AddGroup(size_t begin, size_t end) {
  const Group kept(kept_);
  size_t first_insert = begin;
  while (first_insert < end && IsRetractionAt(first_insert)) ++first_insert;
  if (!aggregates_ || (first_insert == end && !folds_retractions_alone_)) {
    for (; begin < first_insert; ++begin) groups_.push_back(kept.subspan(begin, 1));
  }
  if (begin < end) groups_.push_back(kept.subspan(begin, end - begin));
}

}  // namespace headrace
