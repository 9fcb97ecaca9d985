#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "metadata/snapshot_store.h"

namespace headrace {

/// Which identifiers one commit user has committed, as far as snapshots remain to tell.
class StreamHistory {
 public:
  /// The user has no snapshot up to `searched_id`.
  StreamHistory(std::string user, int64_t searched_id)
      : user_(std::move(user)), searched_id_(searched_id) {}

  const std::string& user() const { return user_; }

  /// Whether that identifier or a higher one is committed. It reads each snapshot once at most.
  Result<bool> Has(int64_t identifier, const SnapshotStore& snapshots, const SnapshotFile& latest);

 private:
  std::string user_;
  int64_t searched_id_;
  std::optional<int64_t> last_identifier_;
};

}  // namespace headrace
