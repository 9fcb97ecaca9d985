#include "merge/aggregates/nested_rows.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/array/data.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"
#include "columns/column_stats.h"
#include "merge/aggregates/keyed_list.h"
#include "options/option_keys.h"
#include "types/fields.h"

namespace headrace {
namespace {

// A null array has no elements.
List ElementsOf(Value array) { return array.is_null() ? List() : std::get<List>(std::move(array)); }

// `nested_update` without a key appends rows. The oldest array is held as it is, so its null
// elements stay, and count towards the limit, until rows are added or retracted.
class AppendedRows final : public Combiner {
 public:
  explicit AppendedRows(size_t limit) : limit_(limit) {}

  Traits traits() const override { return {.tidies_first_value = true, .takes_retractions = true}; }
  Value Neutral() const override { return List(); }

  Result<Value> Combine(Value held, const FoldSteps& steps) const override {
    KeyedList rows;
    bool has_nulls = false;
    const auto prepend = [&](List older) {
      has_nulls = std::ranges::any_of(older, &Value::is_null);
      rows.Prepend(ItemsOfKeys(std::move(older)));
    };
    const auto drop_nulls = [&] {
      if (std::exchange(has_nulls, false)) rows.EraseAll({});
    };
    prepend(ElementsOf(std::move(held)));
    for (const FoldStep step : steps.all) {
      List next = ElementsOf(steps.ValueOf(step));
      if (step.kind == FoldStep::Kind::kRetract) {
        drop_nulls();
        for (const Value& row : next) rows.EraseAll(row);
      } else if (step.kind == FoldStep::Kind::kAddBefore) {
        const size_t room = RoomBeside(next.size());
        drop_nulls();
        rows.Truncate(room);
        if (room > 0) std::erase(next, Value());
        prepend(std::move(next));
      } else if (const size_t room = RoomBeside(rows.size()); room > 0) {
        drop_nulls();
        std::erase(next, Value());
        for (size_t i = 0; i < std::min(room, next.size()); ++i)
          rows.PushBack({std::move(next[i])});
      }
    }
    return Value(rows.TakeKeys());
  }

 private:
  size_t RoomBeside(size_t count) const { return limit_ - std::min(limit_, count); }

  size_t limit_;
};

// One row for each nested key, in the order in which the keys first came.
class KeyedRows final : public Combiner {
 public:
  struct Settings {
    DataField field;
    std::vector<int> key;
    NullKeyStrategy null_keys;
    bool is_partial = false;
    std::vector<int> sequence = {};
    size_t limit = AggregateOptions::kNoCountLimit;
  };

  explicit KeyedRows(Settings settings) : settings_(std::move(settings)) {}

  Traits traits() const override {
    return {.tidies_first_value = true,
            .takes_retractions = !settings_.is_partial,
            .refuses_values = settings_.null_keys == NullKeyStrategy::kError};
  }
  Value Neutral() const override { return List(); }

  Status CheckValues(const arrow::ArrayData& column, Runs runs) const override {
    const DataType& type = settings_.field.type;
    const arrow::ArrayData& rows = *column.child_data[0];
    const PodVector<Run> inner =
        ChildRuns(rows, type.children()[0].type, ChildRuns(column, type, runs).span());
    for (const int part : settings_.key) {
      if (HasNulls(*rows.child_data[part], inner.span())) return NullKeyError();
    }
    return Status::OK();
  }

  Result<Value> Combine(Value held, const FoldSteps& steps) const override {
    KeyedList rows;
    ARROW_RETURN_NOT_OK(Put(rows, std::move(held), AggregateOptions::kNoCountLimit));
    for (const FoldStep step : steps.all) {
      if (step.kind == FoldStep::Kind::kAdd) {
        ARROW_RETURN_NOT_OK(Put(rows, steps.ValueOf(step), settings_.limit));
      } else if (step.kind == FoldStep::Kind::kAddBefore) {
        ARROW_RETURN_NOT_OK(PutBefore(rows, steps.ValueOf(step)));
      } else {
        ARROW_ASSIGN_OR_RAISE(const auto retracted, WithKeys(steps.ValueOf(step)));
        for (const KeyedList::Item& item : retracted) rows.TakeFirst(item.key);
      }
    }
    return Value(rows.TakeValues());
  }

 private:
  Status NullKeyError() const {
    return Error(ErrorKind::kInvalidData, "a nested key has a null, and {} is 'error'",
                 Quote(ColumnOption(settings_.field.name, kNullKeyStrategyOption)));
  }

  // The rows of an array that take part in the merge, each with its key.
  Result<std::vector<KeyedList::Item>> WithKeys(Value array) const {
    std::vector<KeyedList::Item> items;
    for (Value& row : ElementsOf(std::move(array))) {
      if (row.is_null()) continue;
      List key;
      for (const int part : settings_.key) {
        const Value& value = std::get<List>(row)[part];
        // Java compares the bytes of keys, so NaN is one key and the zeros are two.
        const auto* number = std::get_if<double>(&value);
        key.push_back(number != nullptr ? Value(OrderedBits(*number)) : value);
      }
      if (std::ranges::any_of(key, &Value::is_null)) {
        if (settings_.null_keys == NullKeyStrategy::kError) return NullKeyError();
        if (settings_.null_keys == NullKeyStrategy::kIgnore) continue;
      }
      items.push_back({std::move(key), std::move(row)});
    }
    return items;
  }

  // A null is older than any value.
  bool IsOlder(const List& next, const List& held) const {
    for (const int part : settings_.sequence) {
      if (next[part].is_null() != held[part].is_null()) return next[part].is_null();
      if (ValueLess(next[part], held[part])) return true;
      if (ValueLess(held[part], next[part])) return false;
    }
    return false;
  }

  void Update(Value& held, Value next) const {
    List& row = std::get<List>(held);
    List& newer = std::get<List>(next);
    if (settings_.is_partial) {
      for (size_t i = 0; i < row.size(); ++i) {
        if (!newer[i].is_null()) row[i] = std::move(newer[i]);
      }
    } else if (!IsOlder(newer, row)) {
      row = std::move(newer);
    }
  }

  // Once there are `limit` rows, they are still updated, but no other key gets one.
  Status Put(KeyedList& rows, Value array, size_t limit) const {
    ARROW_ASSIGN_OR_RAISE(auto items, WithKeys(std::move(array)));
    for (KeyedList::Item& item : items) {
      if (Value* held = rows.Find(item.key)) {
        Update(*held, std::move(item.value));
      } else if (rows.size() < limit) {
        rows.PushBack(std::move(item));
      }
    }
    return Status::OK();
  }

  Status PutBefore(KeyedList& rows, Value array) const {
    KeyedList older;
    ARROW_RETURN_NOT_OK(Put(older, std::move(array), AggregateOptions::kNoCountLimit));
    const size_t limit = std::max(settings_.limit, older.size());
    rows.PrependAndMerge(older.TakeItems(),
                         [&](Value& row, Value newer) { Update(row, std::move(newer)); });
    rows.Truncate(limit);
    return Status::OK();
  }

  Settings settings_;
};

// The positions of the fields that an option of the column names.
Result<std::vector<int>> FindNestedFields(const DataField& field, std::string_view option,
                                          const std::vector<std::string>& names) {
  std::vector<int> positions;
  for (const std::string& name : names) {
    const std::vector<DataField>& parts = field.type.children()[0].type.children();
    const std::optional<int> position = FindField(parts, name);
    const std::string key = ColumnOption(field.name, option);
    if (!position) return BadOptionValue(key, JoinText(names, ","), "fields of the column's ROW");
    if (option == kNestedSequenceOption && !IsScalar(parts[*position].type.kind()))
      return BadOptionValue(key, JoinText(names, ","), "fields of scalar types");
    positions.push_back(*position);
  }
  return positions;
}

Result<KeyedRows::Settings> SettingsOfKey(const DataField& field, const AggregateOptions& options,
                                          std::string_view needed_by) {
  if (options.nested_key.empty()) {
    return Error(ErrorKind::kInvalidArgument, "column {}: {} needs the option {}",
                 Quote(field.name), Quote(needed_by),
                 Quote(ColumnOption(field.name, kNestedKeyOption)));
  }
  ARROW_ASSIGN_OR_RAISE(auto key, FindNestedFields(field, kNestedKeyOption, options.nested_key));
  return KeyedRows::Settings{field, std::move(key),
                             options.null_keys.value_or(NullKeyStrategy::kMerge)};
}

}  // namespace

Result<CombinerPtr> MakeNestedUpdate(const DataField& field, const AggregateOptions& options) {
  if (options.nested_key.empty() && options.nested_sequence.empty() && !options.null_keys)
    return std::make_shared<AppendedRows>(options.count_limit);
  ARROW_ASSIGN_OR_RAISE(
      KeyedRows::Settings settings,
      SettingsOfKey(field, options,
                    options.null_keys ? kNullKeyStrategyOption : kNestedSequenceOption));
  ARROW_ASSIGN_OR_RAISE(settings.sequence,
                        FindNestedFields(field, kNestedSequenceOption, options.nested_sequence));
  settings.limit = options.count_limit;
  return std::make_shared<KeyedRows>(std::move(settings));
}

Result<CombinerPtr> MakeNestedPartialUpdate(const DataField& field,
                                            const AggregateOptions& options) {
  ARROW_ASSIGN_OR_RAISE(KeyedRows::Settings settings,
                        SettingsOfKey(field, options, options.function));
  settings.is_partial = true;
  return std::make_shared<KeyedRows>(std::move(settings));
}

}  // namespace headrace
