// What Table::Compact takes and gives.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace headrace {

struct CompactOptions {
  /// Sorts the rows of an append table by these columns.
  std::vector<std::string> order_by = {};
  /// Compacts only where the table's options say that it is due.
  bool only_if_due = false;
  /// Writes nothing. The summary counts the files that would be removed.
  bool dry_run = false;
};

/// What a compaction did.
struct CompactionSummary {
  /// Absent if there was nothing to do.
  std::optional<int64_t> snapshot_id;
  int64_t removed_file_count = 0;
  int64_t added_file_count = 0;
};

}  // namespace headrace
