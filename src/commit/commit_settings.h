#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "headrace/schema.h"

namespace headrace {

/// The table options that shape a commit.
struct CommitSettings {
  static Result<CommitSettings> Read(const Options& options, bool for_stream);

  int64_t max_retries = 0;
  std::optional<int64_t> timeout_millis;
  int64_t min_wait_millis = 0;
  int64_t max_wait_millis = 0;
  std::string user_prefix;  ///< With its separator, if there is one.
  bool keeps_empty_commits = false;
  bool dynamic_overwrite = true;
  int64_t manifest_target_bytes = 0;
  int64_t merge_min_count = 0;
  int64_t full_merge_bytes = 0;
};

}  // namespace headrace
