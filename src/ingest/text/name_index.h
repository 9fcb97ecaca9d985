#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace headrace {

/// Finds columns by the names that files give them.
class NameIndex {
 public:
  explicit NameIndex(std::vector<std::string> names);

  const std::vector<std::string>& names() const { return names_; }

  std::optional<size_t> FindExactly(std::string_view name) const;

  /// The position of that very name. Failing that, of the one name that differs from it only in
  /// ASCII case, in spaces at its ends, and in spaces or hyphens for underscores.
  std::optional<size_t> Find(std::string_view name) const;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<std::string> names_;
  std::unordered_map<std::string, size_t, Hash, std::equal_to<>> exact_;
  std::map<std::string, std::optional<size_t>> folded_;
};

}  // namespace headrace
