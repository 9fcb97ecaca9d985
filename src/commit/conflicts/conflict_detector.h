#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commit/conflicts/later_snapshots.h"
#include "commit/conflicts/overtaking.h"
#include "commit/conflicts/requirement_check.h"
#include "metadata/running_streams.h"

namespace headrace {

/// Checks the requirements of one change against what was committed since its bases. It reads the
/// delta of each later snapshot once, however often the commit is retried.
class ConflictDetector {
 public:
  /// Both must outlive the detector.
  ConflictDetector(const TableContext& table, const TableChange& change);
  ConflictDetector(const ConflictDetector&) = delete;
  ConflictDetector& operator=(const ConflictDetector&) = delete;
  ~ConflictDetector() = default;

  /// Checks what depends on no snapshot. Call it once, before the first attempt.
  Status CheckChange();

  /// Fails if the change may not be committed on top of `latest`, not even after a rebase.
  Status CheckAgainst(const std::optional<SnapshotFile>& latest);
  /// What the checks have found that a rebase can mend. Unless it is empty, the change may not be
  /// committed as it is.
  const Overtaking& overtaking() const { return overtaking_; }

  /// The streaming jobs of other engines, as the last check found them.
  const RunningStreams& running_streams() const { return streams_; }

 private:
  struct Check {
    CheckPtr check;
    Status delta_fault = {};  // The first fault that a delta has shown.
  };

  Status CheckHistory(const SnapshotFile& latest);
  Status CheckStreams(const SnapshotFile& latest);

  const TableContext* table_;
  const TableChange* change_;
  RunningStreams streams_;
  LaterSnapshots later_;
  std::optional<std::string> unchecked_gap_;
  Overtaking overtaking_;
  std::vector<Check> checks_;  // If several fail, the first one's error is reported.
  bool has_checked_own_writers_ = false;
};

}  // namespace headrace
