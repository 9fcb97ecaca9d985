// A consumer records how far a reader of changes has got in one branch, and an expiry keeps the
// snapshots that it has yet to read. It is the file `consumer/consumer-<id>`, as in Java:
//
//   {"nextSnapshot": 8, "headrace.handled": "manifest-list-...-1", "headrace.schemaId": 2,
//    "headrace.given": {"snapshot": 8, "identity": "manifest-list-...-1"}}
//
// Other engines ignore Headrace's members, and drop them when they write the file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "metadata/table_context.h"

namespace headrace {

/// Takes the place of the identity of an anchor that a rollback has discarded.
inline constexpr std::string_view kDiscardedAnchor = "discarded";
/// Takes the place of the id of a schema that a fast-forward has discarded.
inline constexpr int64_t kDiscardedSchemaId = -1;

struct ConsumerPosition {
  bool operator==(const ConsumerPosition&) const = default;

  /// The snapshot that the position relies on. If another has that id, there was a rollback.
  SnapshotRef anchor() const {
    return {starts_with_rows ? next_snapshot_id : next_snapshot_id - 1, anchor_identity};
  }

  int64_t next_snapshot_id = 1;
  /// The reader has handled nothing yet, and gets all rows of that snapshot instead of its changes.
  bool starts_with_rows = false;
  std::string anchor_identity = {};  ///< Empty if it is not known.
};

struct Consumer {
  /// The last snapshot that its reader may have acted on.
  SnapshotRef last_given() const { return given.value_or(position.anchor()); }

  ConsumerPosition position;
  /// The last snapshot beyond the position that a reader has got, and has not acknowledged.
  std::optional<SnapshotRef> given = {};
  std::optional<int64_t> schema_id = {};  ///< The schema under which it was given rows.
};

/// The ids of the branch's consumers, sorted.
Result<std::vector<std::string>> ConsumerIds(const TableContext& table);
/// When the file of each consumer was last written, in milliseconds since the epoch.
Result<std::map<std::string, int64_t>> LastMovesOfConsumers(const TableContext& table);

// These refuse an id that cannot be part of a file's name.
Result<std::optional<Consumer>> ReadConsumer(const TableContext& table, std::string_view id);
/// Durable when it returns. After a crash the file has the old position or the new.
Status WriteConsumer(const TableContext& table, std::string_view id, const Consumer& consumer);
/// Returns whether there was such a consumer.
Result<bool> DeleteConsumer(const TableContext& table, std::string_view id);

}  // namespace headrace
