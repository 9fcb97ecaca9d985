#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "metadata/table_context.h"
#include "options/retention_options.h"

namespace headrace {

/// Which snapshots and long-lived changelogs expire. All ids ascend.
struct ExpiryPlan {
  /// The `ignored_consumers` hold nothing back.
  static Result<ExpiryPlan> Of(const TableContext& table, const RetentionOptions& retention,
                               const std::vector<std::string>& ignored_consumers);

  std::vector<int64_t> snapshots;
  /// Those of the `snapshots` whose changes stay, as new changelogs.
  std::vector<StoredSnapshot> new_changelogs;
  std::vector<int64_t> changelogs;
  int64_t kept_snapshot_count = 0;
  int64_t first_kept_snapshot_id = 0;
};

}  // namespace headrace
