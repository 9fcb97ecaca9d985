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
