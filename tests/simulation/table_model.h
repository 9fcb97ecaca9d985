// What a table should hold, worked out in the plainest way: every record is kept, and a read folds
// them all. It shares no code with the library's merge.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "headrace/value.h"

namespace headrace::testing {

enum class Engine : uint8_t { kAppend, kDeduplicate, kFirstRow, kPartialUpdate, kAggregation };

/// A row or a delete. An aggregation sums `count`, keeps the first `text` that is not null, and the
/// last of the other values.
struct Record {
  auto operator<=>(const Record&) const = default;

  /// The values by position, for a table that has the column `extra` or lacks it.
  List Values(bool has_extra) const;

  int64_t id = 0;
  int64_t part = 0;  ///< If it is not in the key, only an engine that replaces rows changes it.
  bool is_delete = false;
  std::optional<int64_t> count;
  std::optional<std::string> text;
  int64_t time = 0;
  std::optional<int64_t> extra;
  /// The column `extra` is dropped and added again, and then lacks the values of the one before.
  int extra_version = 0;
};

/// What an edit does to the rows that it has found.
struct FoundChanges {
  auto operator<=>(const FoundChanges&) const = default;

  std::vector<Record> deleted = {};
  std::vector<std::pair<Record, Record>> updated = {};  ///< Each row before and after.
  std::vector<Record> inserted = {};
};

/// How a table takes an edit.
struct EditRules {
  bool drops_old_records = false;  ///< A changed key keeps none of its records, not even a delete.
  bool may_update_deleted_rows = false;
};

class TableModel {
 public:
  /// With `is_ordered_by_time`, the column `time` is the table's `sequence.field`.
  TableModel(Engine engine, bool is_ordered_by_time)
      : engine_(engine), is_ordered_by_time_(is_ordered_by_time) {}

  auto operator<=>(const TableModel&) const = default;

  void Append(const std::vector<Record>& records);

  /// Replaces the partitions that `records` are in or, without partitions, all rows.
  void Overwrite(const std::vector<Record>& records, bool is_partitioned);

  /// Returns false if the edit should have been a conflict: one of its rows has changed since it
  /// was found, or one of its new keys has come.
  bool Edit(const FoundChanges& changes, const EditRules& rules, int extra_version);

  /// Forgets all but the rows, as a full compaction may.
  void Compact(int extra_version);

  /// Keeps one record of each key, as a lookup does: its row, or else its newest delete.
  void Settle(int extra_version);

  /// Sorted.
  std::vector<Record> Rows(int extra_version) const;

 private:
  Record Merge(Record held, const Record& next) const;
  bool Replace(const Record& before, std::optional<Record> after, const EditRules& rules,
               int extra_version);

  Engine engine_;
  bool is_ordered_by_time_;
  std::vector<Record> records_;
};

}  // namespace headrace::testing
