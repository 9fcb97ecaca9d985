#include "metadata/numbered_files.h"

#include <algorithm>

#include "base/text.h"

namespace headrace {

Result<std::optional<int64_t>> HighestNumberedFile(Storage& storage, const std::string& directory,
                                                   std::string_view prefix) {
  ARROW_ASSIGN_OR_RAISE(const auto names, storage.List(directory));
  std::optional<int64_t> highest;
  for (const std::string_view name : names) {
    if (name.starts_with(prefix)) {
      highest = std::max(highest, ParseNumber<int64_t>(name.substr(prefix.size())));
    }
  }
  return highest;
}

}  // namespace headrace
