#include "cli/suggestion.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstddef>
#include <utility>

namespace headrace::cli {
namespace {

constexpr auto kVerbsOfOtherTools = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"append", "write"},
    {"cat", "read"},
    {"describe", "info"},
    {"diff", "changes"},
    {"history", "snapshots"},
    {"import", "write"},
    {"insert", "write"},
    {"list", "tables"},
    {"load", "write"},
    {"log", "snapshots"},
    {"ls", "tables"},
    {"optimize", "compact"},
    {"restore", "rollback"},
    {"select", "read"},
    {"show", "read"},
    {"vacuum", "maintain"},
});

// How many letters must be added, dropped, replaced, or swapped with their neighbour.
size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector distances(from.size() + 1, std::vector<size_t>(to.size() + 1));
  for (size_t i = 0; i <= from.size(); ++i) {
    for (size_t j = 0; j <= to.size(); ++j) {
      size_t& distance = distances[i][j];
      if (i == 0 || j == 0) {
        distance = i + j;
        continue;
      }
      distance = std::min({distances[i - 1][j] + 1, distances[i][j - 1] + 1,
                           distances[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        distance = std::min(distance, distances[i - 2][j - 2] + 1);
    }
  }
  return distances.back().back();
}

}  // namespace

std::optional<std::string> SuggestVerb(std::string_view word,
                                       const std::vector<std::string>& verbs) {
  constexpr size_t kMinStartLength = 3;
  std::string lower(word);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const auto& [theirs, ours] : kVerbsOfOtherTools) {
    if (theirs == lower) return std::string(ours);
  }
  std::optional<std::string> nearest;
  size_t least = lower.size() > 4 ? 3 : 2;
  for (const std::string& verb : verbs) {
    const bool is_start = lower.size() >= kMinStartLength && verb.starts_with(lower);
    const size_t distance = is_start ? 1 : EditDistance(lower, verb);
    if (distance >= least) continue;
    nearest = verb;
    least = distance;
  }
  return nearest;
}

}  // namespace headrace::cli
