#include "simulation/table_model.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

namespace headrace::testing {
namespace {

template <typename T>
Value ValueOf(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

}  // namespace

List Record::Values(bool has_extra) const {
  List values = {id, part, ValueOf(count), ValueOf(text), time};
  if (has_extra) values.push_back(ValueOf(extra));
  return values;
}

void TableModel::Append(const std::vector<Record>& records) {
  records_.insert(records_.end(), records.begin(), records.end());
}

void TableModel::Overwrite(const std::vector<Record>& records, bool is_partitioned) {
  std::erase_if(records_, [&](const Record& old) {
    return !is_partitioned || std::ranges::count(records, old.part, &Record::part) > 0;
  });
  Append(records);
}

bool TableModel::Edit(const FoundChanges& changes, const EditRules& rules, int extra_version) {
  const std::vector<Record> rows = Rows(extra_version);
  for (const Record& row : changes.inserted) {
    if (std::ranges::count(rows, row.id, &Record::id) > 0) return false;
  }
  for (const Record& row : changes.deleted) {
    if (!Replace(row, std::nullopt, rules, extra_version)) return false;
  }
  for (const auto& [before, after] : changes.updated) {
    if (!Replace(before, after, rules, extra_version) && !rules.may_update_deleted_rows)
      return false;
  }
  Append(changes.inserted);
  return true;
}

// The column `extra` may have been dropped or added since the row was found.
bool TableModel::Replace(const Record& before, std::optional<Record> after, const EditRules& rules,
                         int extra_version) {
  std::vector<Record> rows = Rows(extra_version);
  const auto found = std::ranges::find_if(rows, [&](const Record& row) {
    return row.Values(false) == before.Values(false) &&
           (before.extra_version != extra_version || row.extra == before.extra);
  });
  if (found == rows.end()) return false;
  if (engine_ == Engine::kAppend) {
    rows.erase(found);
    records_ = std::move(rows);
  } else if (rules.drops_old_records) {
    std::erase_if(records_, [&](const Record& record) { return record.id == before.id; });
  } else if (!after) {
    after.emplace(before).is_delete = true;
  }
  if (after) records_.push_back(*after);
  return true;
}

void TableModel::Compact(int extra_version) {
  if (is_ordered_by_time_) records_ = Rows(extra_version);
}

void TableModel::Settle(int extra_version) {
  if (!is_ordered_by_time_ || engine_ == Engine::kDeduplicate) return;
  std::vector<Record> settled = Rows(extra_version);
  std::ranges::stable_sort(records_, {}, &Record::time);
  for (const Record& record : std::views::reverse(records_)) {
    if (std::ranges::count(settled, record.id, &Record::id) == 0) settled.push_back(record);
  }
  records_ = std::move(settled);
}

std::vector<Record> TableModel::Rows(int extra_version) const {
  std::vector<Record> records = records_;
  for (Record& record : records) {
    if (record.extra_version != extra_version) record.extra.reset();
    record.extra_version = extra_version;
  }
  if (engine_ == Engine::kAppend) {
    std::ranges::sort(records);
    return records;
  }

  if (is_ordered_by_time_) std::ranges::stable_sort(records, {}, &Record::time);
  std::map<int64_t, Record> by_id;
  for (const Record& record : records) {
    if (record.is_delete) {
      by_id.erase(record.id);
    } else if (const auto [held, is_new] = by_id.emplace(record.id, record); !is_new) {
      held->second = Merge(held->second, record);
    }
  }
  records.clear();
  for (const auto& [id, row] : by_id) records.push_back(row);
  return records;
}

Record TableModel::Merge(Record held, const Record& next) const {
  if (engine_ == Engine::kDeduplicate) return next;
  if (engine_ == Engine::kFirstRow) return held;
  const bool aggregates = engine_ == Engine::kAggregation;
  if (next.count) held.count = *next.count + (aggregates ? held.count.value_or(0) : 0);
  if (next.text && !(aggregates && held.text)) held.text = next.text;
  if (next.extra) held.extra = next.extra;
  held.time = next.time;
  return held;
}

}  // namespace headrace::testing
