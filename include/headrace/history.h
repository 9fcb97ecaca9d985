// What the calls of a Table for tags, branches and rollbacks take and give.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "headrace/snapshot.h"

namespace headrace {

struct Tag {
  std::string name;
  Snapshot snapshot;
  // Paimon records these two only for a tag that expires.
  std::optional<int64_t> created_millis = {};
  std::optional<int64_t> retained_millis = {};
};

struct Branch {
  std::string name;
  int64_t schema_id = 0;  ///< The id of its latest schema.
  // Both are absent if the branch has no snapshot.
  std::optional<int64_t> earliest_snapshot_id = {};
  std::optional<Snapshot> latest_snapshot = {};
};

/// A snapshot by its id. If it has expired, a tag of it serves.
struct ToSnapshot {
  int64_t id = 0;
};

/// The snapshot of a tag, which may have expired.
struct ToTag {
  std::string name;
};

/// The last snapshot that was committed at or before a time, in milliseconds since the epoch.
struct ToTime {
  int64_t millis = 0;
};

using RollbackTarget = std::variant<ToSnapshot, ToTag, ToTime>;

struct RollbackOptions {
  /// Fails with kCommitConflict rather than discard a snapshot that came after this one.
  std::optional<int64_t> from_snapshot_id = {};
  /// Changes nothing.
  bool dry_run = false;
};

/// What a rollback did or, in a dry run, would do.
struct RollbackSummary {
  int64_t snapshot_id = 0;  ///< The snapshot that became the latest.
  int64_t discarded_snapshot_count = 0;
  std::vector<std::string> deleted_tags = {};
  /// The consumers of other engines that had read beyond the snapshot, and now go on just after it.
  /// Headrace's own stay where they are, and report the rollback to their next reader.
  std::vector<std::string> rewound_consumers = {};
};

struct FastForwardOptions {
  /// Gives up the commits, tags and schema changes that the table has got since the branch was
  /// made, as Java always does.
  bool discard_changes = false;
};

struct FastForwardSummary {
  int64_t snapshot_id = 0;  ///< The branch's latest snapshot, which the table now has too.
  int64_t added_snapshot_count = 0;
  int64_t discarded_snapshot_count = 0;
  std::vector<std::string> deleted_tags = {};
};

}  // namespace headrace
