#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace headrace {

/// One published state of a table.
struct Snapshot {
  int64_t id = 0;
  int64_t schema_id = 0;
  std::string commit_user;
  int64_t commit_identifier = 0;
  std::string commit_kind;  ///< APPEND, COMPACT, OVERWRITE or ANALYZE.
  int64_t time_millis = 0;
  int64_t total_record_count = 0;
  int64_t delta_record_count = 0;
};

struct TagOptions {
  /// The snapshot to tag. By default it is the latest. If it has expired, a tag of it serves.
  std::optional<int64_t> snapshot_id = {};
  /// Such as "7 d". After that long, Table::Maintain and Paimon's own jobs delete the tag. By
  /// default it is the table's `tag.default-time-retained`, or else the tag stays.
  std::optional<std::string> time_retained = {};
};

}  // namespace headrace
