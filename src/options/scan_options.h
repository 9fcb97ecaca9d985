// The options that choose what a read shows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "headrace/error.h"
#include "headrace/options.h"

namespace headrace {

/// Which state of a table a read shows: the latest snapshot, the one of that id, or that of a tag.
using TableVersion = std::variant<std::monostate, int64_t, std::string>;

/// What makes a read show other rows than the latest of the table's own branch.
struct ScanOptions {
  static ScanOptions Parse(const Options& options);

  Result<TableVersion> version = TableVersion();
  std::optional<std::string> fallback_branch = {};
  bool merges_level_zero = false;  ///< `deletion-vectors.merge-on-read`.
  bool merges_postponed = false;   ///< `postpone.merge-on-read`.
};

}  // namespace headrace
