// The options that say how long a table keeps what is old.
#pragma once

#include <cstdint>
#include <optional>

#include "headrace/error.h"
#include "headrace/options.h"

namespace headrace {

/// Which snapshots an expiry keeps.
struct RetentionOptions {
  /// What the caller of one expiry gives in place of the table's options.
  struct Given {
    std::optional<int64_t> min_count;
    std::optional<int64_t> max_count;
    std::optional<int64_t> millis;
  };

  static Result<RetentionOptions> Parse(Options options, const Given& given);

  int64_t min_count = 0;
  int64_t max_count = 0;
  int64_t millis = 0;
};

}  // namespace headrace
