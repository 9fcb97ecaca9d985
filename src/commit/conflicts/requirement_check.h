#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "metadata/table_change.h"

namespace headrace {

/// The snapshot on which one attempt at a commit would build.
class LatestState {
 public:
  /// Both must outlive this.
  LatestState(const TableContext& table, const SnapshotFile& snapshot)
      : table_(&table), snapshot_(&snapshot) {}

  const SnapshotFile& snapshot() const { return *snapshot_; }

  /// Reads every manifest of the snapshot, once. That takes long in a large table, so a check asks
  /// only if the deltas cannot tell.
  Result<const std::vector<ManifestEntry>*> LiveFiles();

 private:
  const TableContext* table_;
  const SnapshotFile* snapshot_;
  std::optional<std::vector<ManifestEntry>> live_files_;
};

/// Checks a change's requirements of one kind. Each method fails if a requirement does not hold.
class RequirementCheck {
 public:
  virtual ~RequirementCheck() = default;

  /// Is called once, for what depends on no snapshot.
  virtual Status CheckChange() { return Status::OK(); }

  /// Is called once for each snapshot after the earliest base of the change, the oldest first.
  virtual Status CheckDelta(const SnapshotFile& /*snapshot*/,
                            const std::vector<ManifestEntry>& /*delta*/) {
    return Status::OK();
  }

  /// Is called if some of those snapshots cannot be known, for a `reason` such as "snapshot 4 has
  /// expired".
  virtual Status CheckGap(std::string_view /*reason*/, LatestState& /*latest*/) {
    return Status::OK();
  }

  /// Is called before each attempt.
  virtual Status CheckLatest(LatestState& /*latest*/) { return Status::OK(); }

  /// Is called once, after the first attempt's other checks. A conflict tells the caller to write
  /// the rows again, which is wrong advice until the history has shown that none is committed
  /// already.
  virtual Status CheckOwnWriters() { return Status::OK(); }
};

/// The conflict of a change with a `rival`, which is named by one of the two functions below.
Status BucketConflict(const BucketChange& ours, std::string_view rival, std::string_view remedy);
std::string RivalIn(const SnapshotFile& snapshot);
std::string RivalInGap(std::string_view reason);

/// The conflict of a change with another in its own commit.
Status OwnConflict(const BucketChange& change);

using CheckPtr = std::unique_ptr<RequirementCheck>;

}  // namespace headrace
