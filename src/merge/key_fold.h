#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "merge/merge_rules.h"
#include "merge/normal_keys.h"

namespace headrace {

/// Folds records for the engines partial-update and aggregation, which make a row column by column.
class KeyFold {
 public:
  /// Both must outlive this.
  KeyFold(const MergeRules& rules, const arrow::RecordBatch& records);

  /// Folds the records of one key, the oldest first, and returns the kind of the result: an
  /// insert, a delete if they remove the row, or an UPDATE_BEFORE if they only retract.
  Result<RowKind> Fold(std::span<const uint32_t> rows);

  /// Whether folds keep the nested rows beyond a `count-limit`. That is for a record which a reader
  /// is sure to merge with another, and so to limit.
  void set_lifts_key_limits(bool lifts) { lifts_key_limits_ = lifts; }

  /// The result of the last Fold: a value for each of the table's columns.
  std::vector<HeldValue>& values() { return held_; }

  /// The newest record in the column's sequence group, as of the last Fold. Nothing if the column
  /// has no group, or the group no record.
  std::optional<uint32_t> NewestInGroupOf(int column) const;

 private:
  Status Aggregate(uint32_t row, RowKind kind);
  Status Update(uint32_t row);
  Status Retract(uint32_t row, RowKind kind);
  Status RetractGroup(size_t group, uint32_t row, bool wins);

  /// Whether the record is new enough to change that sequence group. Nothing if its sequence
  /// columns are all null.
  std::optional<bool> Wins(size_t group, uint32_t row) const;
  void TakeOrder(size_t group, uint32_t row);
  void StartAgainFrom(uint32_t row);
  const arrow::ArrayData* ColumnAt(size_t position) const;

  const MergeRules* rules_;
  const arrow::RecordBatch* records_;
  std::vector<NormalKeys> orders_;  // The sort keys of the records, for each sequence group.
  // For each sequence group, the record whose sequence is held.
  std::vector<int64_t> order_rows_;
  std::vector<HeldValue> held_;
  // For each column, the steps that its function has noted and is yet to apply to what is held.
  std::vector<std::vector<FoldStep>> steps_;
  std::vector<size_t> noting_columns_;  // The columns whose functions note steps.
  bool lifts_key_limits_ = false;
  bool is_removed_ = false;
};

}  // namespace headrace
