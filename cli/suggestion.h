#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::cli {

/// The one of `verbs` that `word` is a misspelling or the start of, or another tool's name for.
std::optional<std::string> SuggestVerb(std::string_view word,
                                       const std::vector<std::string>& verbs);

}  // namespace headrace::cli
