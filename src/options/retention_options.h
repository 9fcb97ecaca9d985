// The options that say how long a table keeps its snapshots and changelogs.
#pragma once

#include <cstdint>
#include <optional>

#include "headrace/error.h"
#include "headrace/options.h"

namespace headrace {

/// How many of the latest commits are kept, and for how long.
struct Retention {
  int64_t min_count = 0;
  int64_t max_count = 0;
  int64_t millis = 0;
};

/// What an expiry keeps.
struct RetentionOptions {
  /// What the caller of one expiry gives in place of the table's options for snapshots.
  struct Given {
    std::optional<int64_t> min_count;
    std::optional<int64_t> max_count;
    std::optional<int64_t> millis;
  };

  static Result<RetentionOptions> Parse(const Options& options, const Given& given);

  /// Whether the changes of a commit may have to stay when its snapshot expires.
  bool changelogs_outlast_snapshots() const {
    return changelogs.min_count > snapshots.min_count ||
           changelogs.max_count > snapshots.max_count || changelogs.millis > snapshots.millis;
  }

  Retention snapshots;
  Retention changelogs;
  bool consumers_need_only_changelogs = false;
  /// A consumer that has not moved for this long expires.
  std::optional<int64_t> consumer_millis = {};
};

}  // namespace headrace
