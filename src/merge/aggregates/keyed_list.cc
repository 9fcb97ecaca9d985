#include "merge/aggregates/keyed_list.h"

#include <algorithm>
#include <compare>
#include <ranges>

#include "base/bytes.h"

namespace headrace {
namespace {

std::weak_ordering CompareKeys(const Value& left, const Value& right, bool are_inner);

std::weak_ordering CompareLists(const List& left, const List& right) {
  return std::lexicographical_compare_three_way(
      left.begin(), left.end(), right.begin(), right.end(),
      [](const Value& one, const Value& other) { return CompareKeys(one, other, true); });
}

std::weak_ordering CompareKeys(const Value& left, const Value& right, bool are_inner) {
  if (left.index() != right.index()) return left.index() <=> right.index();
  const auto compare = [&]<typename T>(const T& one) -> std::weak_ordering {
    const T& other = std::get<T>(right);
    if constexpr (std::is_same_v<T, double>) {
      if (are_inner && one == other) return std::weak_ordering::equivalent;
      return OrderedBits(one) <=> OrderedBits(other);
    } else if constexpr (std::is_same_v<T, Decimal>) {
      return std::pair(one.unscaled.high_bits(), one.unscaled.low_bits()) <=>
             std::pair(other.unscaled.high_bits(), other.unscaled.low_bits());
    } else if constexpr (std::is_same_v<T, List>) {
      return CompareLists(one, other);
    } else if constexpr (std::is_same_v<T, Entries>) {
      const std::weak_ordering by_keys = CompareLists(one.keys, other.keys);
      return std::is_neq(by_keys) ? by_keys : CompareLists(one.values, other.values);
    } else {
      return one <=> other;
    }
  };
  return std::visit(compare, static_cast<const Value::variant&>(left));
}

}  // namespace

bool KeyedList::KeyLess::operator()(const Value* left, const Value* right) const {
  return std::is_lt(CompareKeys(*left, *right, /*are_inner=*/false));
}

KeyedList::Index::iterator KeyedList::FindEntry(const Value& key) {
  if (!index_) {
    index_.emplace();
    for (auto item = items_.begin(); item != items_.end(); ++item)
      index_->emplace(&item->key, item);
  }
  const auto entry = index_->lower_bound(&key);
  if (entry == index_->end()) return entry;
  // A key with a NaN inside it has its place in the index, but equals no other.
  const bool is_equal =
      std::holds_alternative<double>(key) ? !KeyLess()(&key, entry->first) : key == *entry->first;
  return is_equal ? entry : index_->end();
}

KeyedList::Item KeyedList::Take(Index::iterator entry) {
  const auto position = entry->second;
  index_->erase(entry);
  Item item = std::move(*position);
  items_.erase(position);
  return item;
}

Value* KeyedList::Find(const Value& key) {
  const auto entry = FindEntry(key);
  return entry == index_->end() ? nullptr : &entry->second->value;
}

void KeyedList::PushBack(Item item) {
  items_.push_back(std::move(item));
  if (index_) index_->emplace(&items_.back().key, std::prev(items_.end()));
}

KeyedList::Item KeyedList::PopFront() {
  if (index_) index_->erase(index_->lower_bound(&items_.front().key));
  Item item = std::move(items_.front());
  items_.pop_front();
  return item;
}

KeyedList::Item KeyedList::PopBack() {
  if (index_) index_->erase(std::prev(index_->upper_bound(&items_.back().key)));
  Item item = std::move(items_.back());
  items_.pop_back();
  return item;
}

void KeyedList::PrependAndMerge(std::vector<Item> older, const Merge& merge) {
  for (Item& item : older) {
    if (std::optional<Value> newer = TakeFirst(item.key)) merge(item.value, std::move(*newer));
  }
  Prepend(std::move(older));
}

void KeyedList::Prepend(std::vector<Item> older) {
  for (Item& item : std::views::reverse(older)) {
    items_.push_front(std::move(item));
    const Value* key = &items_.front().key;
    if (index_) index_->emplace_hint(index_->lower_bound(key), key, items_.begin());
  }
}

std::optional<Value> KeyedList::TakeFirst(const Value& key) {
  const auto entry = FindEntry(key);
  if (entry == index_->end()) return std::nullopt;
  return Take(entry).value;
}

std::optional<Value> KeyedList::TakeRepeats(const Value& key) {
  std::optional<Value> last;
  const auto first = FindEntry(key);
  if (first == index_->end()) return last;
  const auto end = index_->upper_bound(&key);
  while (std::next(first) != end) last = Take(std::next(first)).value;
  return last;
}

void KeyedList::EraseAll(const Value& key) {
  for (auto entry = FindEntry(key); entry != index_->end(); entry = FindEntry(key)) Take(entry);
}

void KeyedList::Truncate(size_t size) {
  while (items_.size() > size) PopBack();
}

std::vector<KeyedList::Item> KeyedList::TakeItems() {
  index_.reset();
  std::vector<Item> items(std::move_iterator(items_.begin()), std::move_iterator(items_.end()));
  items_.clear();
  return items;
}

List KeyedList::TakeKeys() {
  index_.reset();
  List keys;
  keys.reserve(size());
  for (; !empty(); items_.pop_front()) keys.push_back(std::move(items_.front().key));
  return keys;
}

List KeyedList::TakeValues() { return TakeEntries().values; }

Entries KeyedList::TakeEntries() {
  List values;
  values.reserve(size());
  for (Item& item : items_) values.push_back(std::move(item.value));
  return {TakeKeys(), std::move(values)};
}

std::vector<KeyedList::Item> ItemsOfKeys(List keys) {
  std::vector<KeyedList::Item> items;
  items.reserve(keys.size());
  for (Value& key : keys) items.push_back({std::move(key)});
  return items;
}

}  // namespace headrace
