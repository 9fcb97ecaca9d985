#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/bytes.h"

namespace headrace {

/// The least and greatest of the items seen. With a NaN among them there are no bounds, since
/// readers disagree on where NaN sorts and would skip rows that match.
template <typename Item>
class Bounds {
  static constexpr bool kIsBytes = std::is_same_v<Item, std::string_view>;

 public:
  void Add(std::span<const Item> items) {
    if (items.empty()) return;
    Item min = items[0];
    Item max = items[0];
    if constexpr (kIsBytes) {
      FindBytesBounds(items, min, max);
    } else {
      has_nan_ |= FindNumberBounds(items, min, max);
      if constexpr (std::is_floating_point_v<Item>) {
        if (min == 0) has_negative_zero_ |= std::ranges::any_of(items, IsNegative);
      }
    }
    Widen(min, max);
  }

  void Add(const Bounds& other) {
    if (other.has_items_) Widen(other.min_, other.max_);
    has_nan_ |= other.has_nan_;
    has_negative_zero_ |= other.has_negative_zero_;
  }

  bool exist() const { return has_items_ && !has_nan_; }

  /// Exact in Java's order, where -0.0 is below 0.0, since engines give it as the column's MIN.
  Item min() const {
    if constexpr (std::is_floating_point_v<Item>) {
      if (min_ == 0) return has_negative_zero_ ? -Item{0} : Item{0};
    }
    return min_;
  }

  /// Never -0.0, lest an engine to which the zeros are equal skip the file in a search for 0.0.
  Item max() const {
    if constexpr (std::is_floating_point_v<Item>) return max_ == 0 ? Item{0} : max_;
    return max_;
  }

  int64_t memory_bytes() const {
    if constexpr (kIsBytes) return std::ssize(min_) + std::ssize(max_);
    return 0;
  }

 private:
  static bool IsNegative(double number) { return std::signbit(number); }

  void Widen(Item min, Item max) {
    if (!has_items_ || min < min_) min_ = min;
    if (!has_items_ || max_ < max) max_ = max;
    has_items_ = true;
  }

  // Returns whether there is a NaN. The items are dealt out to lanes, so that no comparison waits
  // for the one before.
  static bool FindNumberBounds(std::span<const Item> items, Item& min, Item& max) {
    constexpr size_t kLanes = 4;
    std::array<Item, kLanes> mins = {min, min, min, min};
    std::array<Item, kLanes> maxes = {max, max, max, max};
    bool has_nan = false;
    const auto add = [&](size_t lane, Item item) {
      mins[lane] = std::min(mins[lane], item);
      maxes[lane] = std::max(maxes[lane], item);
      if constexpr (std::is_floating_point_v<Item>) has_nan |= std::isnan(item);
    };
    for (; items.size() >= kLanes; items = items.subspan(kLanes)) {
#pragma GCC unroll 4
      for (size_t lane = 0; lane < kLanes; ++lane) add(lane, items[lane]);
    }
    for (const Item item : items) add(0, item);
    min = std::ranges::min(mins);
    max = std::ranges::max(maxes);
    return has_nan;
  }

  // The prefix, and then the size up to one more than that. Values with different keys order as
  // those do, and values that are no longer than the prefix are equal if their keys are.
  static constexpr size_t kPrefixBytes = 8;
  using SortKey = UInt128;
  static SortKey SortKeyOf(std::string_view bytes) {
    uint64_t prefix = 0;
    CopyBytes(&prefix, bytes.substr(0, kPrefixBytes));
    return (SortKey{__builtin_bswap64(prefix)} << 64) | std::min(bytes.size(), kPrefixBytes + 1);
  }

  // Most values are ruled out by their prefix, which is far cheaper than comparing them. That goes
  // for short values that equal a bound too, of which a column of few values has many.
  static void FindBytesBounds(std::span<const Item> items, Item& min, Item& max) {
    SortKey min_key = SortKeyOf(min);
    SortKey max_key = SortKeyOf(max);
    for (const Item item : items) {
      const SortKey key = SortKeyOf(item);
      const SortKey leeway = item.size() > kPrefixBytes ? 1 : 0;
      if (key < min_key + leeway && item < min) {
        min = item;
        min_key = key;
      }
      if (key + leeway > max_key && item > max) {
        max = item;
        max_key = key;
      }
    }
  }

  using Owned = std::conditional_t<kIsBytes, std::string, Item>;

  Owned min_ = {};
  Owned max_ = {};
  bool has_items_ = false;
  bool has_nan_ = false;
  bool has_negative_zero_ = false;  // Is kept up to date only while the minimum is zero.
};

}  // namespace headrace
