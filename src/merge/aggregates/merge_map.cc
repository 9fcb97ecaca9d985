#include "merge/aggregates/merge_map.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/array/data.h>

#include "base/error.h"
#include "base/text.h"
#include "merge/aggregates/keyed_list.h"
#include "options/option_keys.h"
#include "types/fields.h"

namespace headrace {
namespace {

using MapItems = std::vector<KeyedList::Item>;

MapItems ItemsOfMap(Value map) {
  MapItems items;
  if (auto* entries = std::get_if<Entries>(&map)) {
    items = ItemsOfKeys(std::move(entries->keys));
    for (size_t i = 0; i < items.size(); ++i) items[i].value = std::move(entries->values[i]);
  }
  return items;
}

List KeysOfItems(const MapItems& items) {
  List keys;
  keys.reserve(items.size());
  for (const KeyedList::Item& item : items) keys.push_back(item.key);
  return keys;
}

void Overlay(KeyedList& map, MapItems items) {
  for (KeyedList::Item& item : items) {
    if (Value* value = map.Find(item.key)) {
      *value = std::move(item.value);
    } else {
      map.PushBack(std::move(item));
    }
  }
}

class MergeMap final : public Combiner {
 public:
  Traits traits() const override { return {.takes_retractions = true}; }
  Value Neutral() const override { return Entries(); }

  Result<Value> Combine(Value held, const FoldSteps& steps) const override {
    MapItems first = ItemsOfMap(std::move(held));
    // The oldest map is held as it is, so only its keys can be repeated.
    List oldest_keys = KeysOfItems(first);
    KeyedList map;
    map.Prepend(std::move(first));
    for (const FoldStep step : steps.all) {
      if (steps.column->IsNull(step.row)) continue;
      MapItems items = ItemsOfMap(steps.ValueOf(step));
      if (step.kind == FoldStep::Kind::kAdd) {
        Overlay(map, std::move(items));
      } else if (step.kind == FoldStep::Kind::kRetract) {
        for (const KeyedList::Item& item : items) map.TakeFirst(item.key);
      } else {
        for (const Value& key : std::exchange(oldest_keys, KeysOfItems(items))) {
          if (std::optional<Value> last = map.TakeRepeats(key)) *map.Find(key) = std::move(*last);
        }
        map.PrependAndMerge(std::move(items),
                            [](Value& older, Value newer) { older = std::move(newer); });
      }
    }
    return Value(map.TakeEntries());
  }
};

// Java compares text by its UTF-16 units. There the characters from U+E000 to U+FFFF, which in
// UTF-8 start with the bytes EE and EF, come after all others.
bool Utf16Less(std::string_view left, std::string_view right) {
  const auto rank = [](char letter) {
    const int byte = static_cast<uint8_t>(letter);
    return byte == 0xEE || byte == 0xEF ? byte + 0x100 : byte;
  };
  return std::ranges::lexicographical_compare(left, right, {}, rank, rank);
}

// A null row removes its key, and a row without a time is passed over. The oldest map is not added
// to any other, so it keeps such entries until a row with a time replaces them.
class MergeMapWithKeyTime final : public Combiner {
 public:
  MergeMapWithKeyTime(DataType type, int time_field)
      : type_(std::move(type)), time_field_(time_field) {}

  Traits traits() const override { return {}; }
  Value Neutral() const override { return Entries(); }

  bool Removes(const arrow::ArrayData& column, int64_t row) const override {
    const Run cell = {row, row + 1};
    return HasNulls(*column.child_data[0]->child_data[1],
                    ChildRuns(column, type_, {&cell, 1}).span());
  }

  Result<Value> Combine(Value held, const FoldSteps& steps) const override {
    MapItems first = ItemsOfMap(std::move(held));
    List oldest_keys = KeysOfItems(first);
    KeyedList map;
    Overlay(map, std::move(first));
    for (const FoldStep step : steps.all) {
      if (steps.column->IsNull(step.row)) continue;
      MapItems items = ItemsOfMap(steps.ValueOf(step));
      if (step.kind == FoldStep::Kind::kAdd) {
        Put(map, std::move(items));
      } else {
        MapItems timeless = TakeTimeless(map, std::exchange(oldest_keys, KeysOfItems(items)));
        KeyedList older;
        Overlay(older, std::move(items));
        map.PrependAndMerge(older.TakeItems(),
                            [&](Value& row, Value newer) { KeepLater(row, std::move(newer)); });
        Put(map, std::move(timeless));
      }
    }
    return Value(map.TakeEntries());
  }

 private:
  // Null if the row is null or has no time.
  const std::string* TimeOf(const Value& row) const {
    return row.is_null() ? nullptr : std::get_if<std::string>(&std::get<List>(row)[time_field_]);
  }

  // `next` has a time.
  void KeepLater(Value& held, Value next) const {
    const std::string* time = TimeOf(held);
    if (time == nullptr || Utf16Less(*time, *TimeOf(next))) held = std::move(next);
  }

  void Put(KeyedList& map, MapItems items) const {
    for (KeyedList::Item& item : items) {
      if (item.value.is_null()) map.TakeFirst(item.key);
      if (TimeOf(item.value) == nullptr) continue;
      if (Value* held = map.Find(item.key)) {
        KeepLater(*held, std::move(item.value));
      } else {
        map.PushBack(std::move(item));
      }
    }
  }

  MapItems TakeTimeless(KeyedList& map, const List& keys) const {
    MapItems timeless;
    for (const Value& key : keys) {
      if (Value* row = map.Find(key); row != nullptr && TimeOf(*row) == nullptr) {
        timeless.push_back({key, std::move(*row)});
        map.TakeFirst(key);
      }
    }
    return timeless;
  }

  DataType type_;
  int time_field_;
};

}  // namespace

CombinerPtr MakeMergeMap() { return std::make_shared<MergeMap>(); }

Result<CombinerPtr> MakeMergeMapWithKeyTime(const DataField& field,
                                            const AggregateOptions& options) {
  const std::vector<DataField>& parts = field.type.children()[1].type.children();
  if (parts.size() < 2) {
    return Error(ErrorKind::kInvalidArgument,
                 "column {}: merge_map_with_keytime needs a ROW of at least two fields",
                 Quote(field.name));
  }
  const std::string name = options.time_field.value_or(parts.back().name);
  const std::optional<int> time_field = FindField(parts, name);
  if (!time_field || !IsText(parts[*time_field].type.kind())) {
    return Error(
        ErrorKind::kInvalidArgument,
        "column {}: merge_map_with_keytime takes its times from {}, which is no text field "
        "of the ROW; name one in {}",
        Quote(field.name), Quote(name), Quote(ColumnOption(field.name, kTimeFieldOption)));
  }
  return std::make_shared<MergeMapWithKeyTime>(field.type, *time_field);
}

}  // namespace headrace
