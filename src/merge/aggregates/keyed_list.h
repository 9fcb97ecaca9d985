#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "headrace/value.h"

namespace headrace {

/// Items in an order, each of which is found by its key in logarithmic time. Keys may repeat. They
/// are null or of one type.
///
/// Keys are equal as in Java. A floating-point key equals itself even if it is NaN, and the two
/// zeros differ. Inside an array, map or row, it is the other way round.
class KeyedList {
 public:
  struct Item {
    Value key;
    Value value = {};
  };

  KeyedList() = default;
  KeyedList(const KeyedList&) = delete;
  KeyedList& operator=(const KeyedList&) = delete;

  size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  const Item& back() const { return items_.back(); }

  /// The value of the first item with that key, or null.
  Value* Find(const Value& key);

  void PushBack(Item item);
  Item PopFront();
  Item PopBack();

  /// Puts `older` before the other items. If one of those has the key of an older item, it is
  /// removed, and `merge` gets its value to put into the older one's.
  using Merge = std::function<void(Value& older, Value newer)>;
  void PrependAndMerge(std::vector<Item> older, const Merge& merge);
  void Prepend(std::vector<Item> older);

  /// Removes the first item with that key, if there is one, and returns its value.
  std::optional<Value> TakeFirst(const Value& key);
  /// Removes the items with that key but for the first, and returns the value of the last of them.
  std::optional<Value> TakeRepeats(const Value& key);
  void EraseAll(const Value& key);
  /// Removes items from the back until there are at most `size`.
  void Truncate(size_t size);

  /// Each of these leaves the list empty.
  std::vector<Item> TakeItems();
  List TakeKeys();
  List TakeValues();
  Entries TakeEntries();

 private:
  struct KeyLess {
    bool operator()(const Value* left, const Value* right) const;
  };
  using Index = std::multimap<const Value*, std::list<Item>::iterator, KeyLess>;

  Index::iterator FindEntry(const Value& key);
  Item Take(Index::iterator entry);

  std::list<Item> items_;
  // Equal keys are in the order of their items. There is no index until a key is looked for.
  std::optional<Index> index_;
};

/// An item without a value for each key.
std::vector<KeyedList::Item> ItemsOfKeys(List keys);

}  // namespace headrace
