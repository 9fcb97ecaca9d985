#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "expression/sort_key.h"

namespace headrace {

/// A set of sort keys of one kind. Going upwards from the lowest key, each edge is the first key
/// that is in the set if the key before it is not, or the other way round.
struct KeyRanges {
  bool Contains(const SortKey& key) const;
  /// Whether any key from `first` up to and including `last` is in the set.
  bool HasAnyOf(const SortKey& first, const SortKey& last) const;
  bool HasAllOf(const SortKey& first, const SortKey& last) const;

  /// Each key of the set, in ascending order. Nothing if there are more than `max_count`.
  std::optional<std::vector<SortKey>> Keys(size_t max_count) const;
  /// The only key from the edge at `index` up to the next edge, which are texts. Null if there are
  /// several.
  const std::string* OnlyTextAfterEdge(size_t index) const;

  /// Whether the next edge that is added starts a range, rather than ends one.
  bool starts_next() const { return !IsInsideAfter(edges.size()); }
  /// Adds an edge above all others. One that is not above the last edge cancels it instead, which
  /// joins two ranges that meet, or drops an empty one.
  void AddEdge(SortKey edge);

  /// Whether the keys that are at or above just that many edges are in the set.
  bool IsInsideAfter(size_t edge_count) const { return has_lowest != (edge_count % 2 == 1); }

  bool has_lowest = false;  ///< Whether the keys below the first edge are in the set.
  std::vector<SortKey> edges = {};
};

/// The cells of a column that a search is for.
struct WantedCells {
  bool has_null = false;
  KeyRanges keys = {};
};

}  // namespace headrace
