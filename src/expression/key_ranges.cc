#include "expression/key_ranges.h"

#include <algorithm>
#include <utility>

namespace headrace {
namespace {

size_t EdgesUpTo(const KeyRanges& ranges, const SortKey& key) {
  return std::ranges::upper_bound(ranges.edges, key) - ranges.edges.begin();
}

}  // namespace

bool KeyRanges::Contains(const SortKey& key) const { return IsInsideAfter(EdgesUpTo(*this, key)); }

bool KeyRanges::HasAnyOf(const SortKey& first, const SortKey& last) const {
  const size_t count = EdgesUpTo(*this, first);
  return IsInsideAfter(count) || (count < edges.size() && edges[count] <= last);
}

bool KeyRanges::HasAllOf(const SortKey& first, const SortKey& last) const {
  const size_t count = EdgesUpTo(*this, first);
  return IsInsideAfter(count) && (count == edges.size() || edges[count] > last);
}

std::optional<std::vector<SortKey>> KeyRanges::Keys(size_t max_count) const {
  if (has_lowest || !starts_next()) return std::nullopt;
  std::vector<SortKey> keys;
  for (size_t i = 0; i < edges.size(); i += 2) {
    if (std::holds_alternative<std::string>(edges[i])) {
      if (OnlyTextAfterEdge(i) == nullptr) return std::nullopt;
      keys.push_back(edges[i]);
    } else {
      const Int128 begin = std::get<Int128>(edges[i]);
      const Int128 end = std::get<Int128>(edges[i + 1]);
      if (static_cast<UInt128>(end) - static_cast<UInt128>(begin) > max_count) return std::nullopt;
      for (Int128 key = begin; key < end; ++key) keys.emplace_back(key);
    }
    if (keys.size() > max_count) return std::nullopt;
  }
  return keys;
}

const std::string* KeyRanges::OnlyTextAfterEdge(size_t index) const {
  const auto& first = std::get<std::string>(edges[index]);
  const auto& second = std::get<std::string>(edges[index + 1]);
  const bool is_next =
      second.size() == first.size() + 1 && second.starts_with(first) && second.back() == '\0';
  return is_next ? &first : nullptr;
}

void KeyRanges::AddEdge(SortKey edge) {
  if (!edges.empty() && edge <= edges.back()) {
    edges.pop_back();
  } else {
    edges.push_back(std::move(edge));
  }
}

}  // namespace headrace
