#include "merge/key_fold.h"

#include <algorithm>
#include <cassert>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

namespace headrace {

KeyFold::KeyFold(const MergeRules& rules, const arrow::RecordBatch& records)
    : rules_(&rules),
      records_(&records),
      order_rows_(rules.groups.size()),
      held_(rules.fields.size()),
      steps_(rules.fields.size()) {
  for (const MergeRules::SequenceGroup& group : rules.groups)
    orders_.emplace_back(records, group.order);
  for (size_t i = 0; i < rules.aggregators.size(); ++i) {
    if (rules.aggregators[i] && rules.aggregators[i]->notes_steps()) noting_columns_.push_back(i);
  }
}

// Null for a column that is not read.
const arrow::ArrayData* KeyFold::ColumnAt(size_t position) const {
  const arrow::ArrayData* column = records_->column_data()[position].get();
  return column->type->id() == arrow::Type::NA ? nullptr : column;
}

Result<RowKind> KeyFold::Fold(std::span<const uint32_t> rows) {
  assert(!rows.empty() && rules_->folds());
  const auto* kinds = ColumnAt(rules_->kind_column())->GetValues<RowKind>(1);
  const bool aggregates = rules_->engine == MergeEngine::kAggregation;
  std::ranges::fill(held_, HeldValue());
  std::ranges::fill(order_rows_, HeldValue::kNone);
  for (const size_t i : noting_columns_) steps_[i].clear();
  if (!aggregates && IsRetraction(kinds[rows[0]])) StartAgainFrom(rows[0]);

  bool has_insert = aggregates;
  is_removed_ = false;
  for (const uint32_t row : rows) {
    has_insert |= !IsRetraction(kinds[row]);
    if (aggregates) {
      ARROW_RETURN_NOT_OK(Aggregate(row, kinds[row]));
    } else {
      ARROW_RETURN_NOT_OK(IsRetraction(kinds[row]) ? Retract(row, kinds[row]) : Update(row));
    }
  }
  for (const size_t i : noting_columns_) {
    if (const std::optional<Aggregator>& function = rules_->aggregators[i];
        function && !steps_[i].empty())
      ARROW_RETURN_NOT_OK(function->Finish(steps_[i], *ColumnAt(i), held_[i], lifts_key_limits_));
  }
  for (size_t i = 0; i < held_.size(); ++i) {
    if (rules_->is_constant[i]) held_[i] = {rows.back()};
  }
  if (is_removed_) return RowKind::kDelete;
  // Stored as a delete, retractions that have removed nothing would remove the key's next row.
  return has_insert ? RowKind::kInsert : RowKind::kUpdateBefore;
}

std::optional<uint32_t> KeyFold::NewestInGroupOf(int column) const {
  for (size_t group = 0; group < order_rows_.size(); ++group) {
    if (order_rows_[group] != HeldValue::kNone &&
        std::ranges::count(rules_->groups[group].columns, column) > 0)
      return static_cast<uint32_t>(order_rows_[group]);
  }
  return std::nullopt;
}

Status KeyFold::Aggregate(uint32_t row, RowKind kind) {
  is_removed_ = kind == RowKind::kDelete && rules_->removes_row_on_delete;
  if (is_removed_) StartAgainFrom(row);
  const FoldStep step = {row, IsRetraction(kind) ? FoldStep::Kind::kRetract : FoldStep::Kind::kAdd};
  for (size_t i = 0; i < held_.size() && !is_removed_; ++i) {
    const std::optional<Aggregator>& function = rules_->aggregators[i];
    const arrow::ArrayData* column = ColumnAt(i);
    if (!function || column == nullptr) continue;
    ARROW_RETURN_NOT_OK(function->Apply(step, *column, held_[i], steps_[i]));
  }
  return Status::OK();
}

// As from Java 2.1 on, a removed row comes back only by a record that is newer than its delete.
Status KeyFold::Update(uint32_t row) {
  if (orders_.empty()) is_removed_ = false;
  for (size_t i = 0; i < held_.size(); ++i) {
    const arrow::ArrayData* column = ColumnAt(i);
    if (!rules_->is_grouped[i] && column != nullptr && column->IsValid(row)) held_[i] = {row};
  }
  for (size_t group = 0; group < orders_.size(); ++group) {
    const std::optional<bool> wins = Wins(group, row);
    if (!wins) continue;
    if (*wins) TakeOrder(group, row);
    if (*wins && rules_->groups[group].removes_row) is_removed_ = false;
    const FoldStep step = {row, *wins ? FoldStep::Kind::kAdd : FoldStep::Kind::kAddBefore};
    for (const int i : rules_->groups[group].columns) {
      const arrow::ArrayData* column = ColumnAt(i);
      if (column == nullptr) continue;
      if (const std::optional<Aggregator>& function = rules_->aggregators[i]) {
        ARROW_RETURN_NOT_OK(function->Apply(step, *column, held_[i], steps_[i]));
      } else if (*wins) {
        held_[i] = HeldValue::At(*column, row);
      }
    }
  }
  return Status::OK();
}

Status KeyFold::Retract(uint32_t row, RowKind kind) {
  if (rules_->ignores_deletes) return Status::OK();
  bool removes = false;
  if (orders_.empty()) {
    ARROW_RETURN_NOT_OK(rules_->removes_row_on_delete ? Status::OK()
                                                      : rules_->CheckTakes(RowKind::kDelete));
    removes = kind == RowKind::kDelete;
  }
  for (size_t group = 0; group < orders_.size() && !removes; ++group) {
    const std::optional<bool> wins = Wins(group, row);
    if (!wins) continue;
    removes = *wins && kind == RowKind::kDelete && rules_->groups[group].removes_row;
    if (!removes) ARROW_RETURN_NOT_OK(RetractGroup(group, row, *wins));
  }
  if (removes) StartAgainFrom(row);
  is_removed_ |= removes;
  return Status::OK();
}

Status KeyFold::RetractGroup(size_t group, uint32_t row, bool wins) {
  if (wins) TakeOrder(group, row);
  for (const int i : rules_->groups[group].columns) {
    const arrow::ArrayData* column = ColumnAt(i);
    if (const std::optional<Aggregator>& function = rules_->aggregators[i];
        function && column != nullptr) {
      ARROW_RETURN_NOT_OK(
          function->Apply({row, FoldStep::Kind::kRetract}, *column, held_[i], steps_[i]));
    } else if (wins) {
      held_[i] = {};
    }
  }
  return Status::OK();
}

std::optional<bool> KeyFold::Wins(size_t group, uint32_t row) const {
  const std::string_view order = orders_[group][row];
  if (order.size() == rules_->groups[group].order.indices.size())
    // The record has only nulls in these columns, so its key is nothing but flags.
    return std::nullopt;
  return order_rows_[group] == HeldValue::kNone || order >= orders_[group][order_rows_[group]];
}

void KeyFold::TakeOrder(size_t group, uint32_t row) {
  order_rows_[group] = row;
  for (const int i : rules_->groups[group].order.indices)
    held_[i] = HeldValue::At(*ColumnAt(i), row);
}

// A function that keeps a first value begins again too, where in Java it would keep a removed one.
void KeyFold::StartAgainFrom(uint32_t row) {
  std::ranges::fill(order_rows_, row);
  for (const size_t i : noting_columns_) steps_[i].clear();
  for (size_t i = 0; i < held_.size(); ++i) {
    if (ColumnAt(i) != nullptr) held_[i] = HeldValue::At(*ColumnAt(i), row);
  }
}

}  // namespace headrace
