#include "ingest/text/name_index.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "ingest/text/cell.h"

namespace headrace {
namespace {

std::string Folded(std::string_view name) {
  std::string folded = AsciiLower(TrimCell(name));
  std::ranges::replace_if(folded, [](char c) { return c == ' ' || c == '-' || c == '\n'; }, '_');
  return folded;
}

}  // namespace

NameIndex::NameIndex(std::vector<std::string> names) : names_(std::move(names)) {
  for (size_t i = 0; i < names_.size(); ++i) {
    exact_.emplace(names_[i], i);
    const auto [entry, is_new] = folded_.emplace(Folded(names_[i]), i);
    if (!is_new) entry->second.reset();
  }
}

std::optional<size_t> NameIndex::FindExactly(std::string_view name) const {
  const auto exact = exact_.find(name);
  return exact == exact_.end() ? std::nullopt : std::optional(exact->second);
}

std::optional<size_t> NameIndex::Find(std::string_view name) const {
  if (const std::optional<size_t> exact = FindExactly(name)) return exact;
  const auto folded = folded_.find(Folded(name));
  return folded == folded_.end() ? std::nullopt : folded->second;
}

}  // namespace headrace
