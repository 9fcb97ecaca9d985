#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/last_parsed.h"
#include "metadata/stored_snapshot.h"
#include "metadata/table_directory.h"

namespace headrace {

/// The `snapshot/` directory of one branch: a file `snapshot-<id>` for each snapshot, and the hints
/// `EARLIEST` and `LATEST`. MetadataStore states the contracts.
class SnapshotDirectory {
 public:
  /// `table` must outlive this.
  SnapshotDirectory(const TableDirectory& table, const std::string& branch_path);

  const TableDirectory& table() const { return *table_; }
  const std::string& path() const { return path_; }
  std::string PathOf(int64_t id) const;

  Result<std::vector<int64_t>> Ids() const;
  Result<bool> Exists(int64_t id) const;
  /// It lists the directory only if the hint is of no use.
  Result<std::optional<int64_t>> LatestId() const;
  /// The latest snapshot in one or two rounds of requests, if the hint is exact. If it is not, or
  /// anything fails, the caller must go by LatestId.
  std::optional<SnapshotFile> ReadHintedLatest() const;
  /// Whether the last look for the latest snapshot found one.
  bool HasSeenSnapshot() const { return LastSighting().snapshot.id > 0; }
  /// Whether that look found this very snapshot, and no longer ago than a few requests take.
  bool HasJustSeen(const SnapshotRef& snapshot) const;
  Status CheckHistory() const;
  Result<bool> HasLatestHint() const;
  Result<StoredSnapshot> Read(int64_t id) const;
  /// Whether the file of that id holds that very snapshot.
  Result<bool> Holds(const SnapshotRef& snapshot) const;

  /// Creates the file of snapshot `id`, only if that id is free.
  PublishResult Create(int64_t id, std::string_view json) const;
  Status Sync() const;
  Status Delete(int64_t id) const;

  /// Each points a hint at a snapshot that is published. Readers manage without hints, so these
  /// ignore failures.
  void HintLatest(int64_t id) const;
  void HintEarliest(int64_t id) const;
  /// 0 if the hint is missing or holds no id.
  int64_t HintedEarliestId() const { return ReadHint("EARLIEST"); }

  /// Before the latest snapshot is deleted: durably points LATEST at the snapshot just before it
  /// or, if there is none of that id, removes the hint.
  Status HintBefore(int64_t id) const;
  /// Durably removes both hints, so that the highest id that is listed is the latest.
  Status RemoveHints() const;

 private:
  struct Sighting {
    SnapshotRef snapshot;
    std::chrono::steady_clock::time_point time;
  };

  Result<StoredSnapshot> ReadFile(int64_t id) const;
  std::optional<SnapshotFile> ReadIfLatest(int64_t id, const std::function<Status()>& beside) const;
  Sighting LastSighting() const;
  void NoteLatest(SnapshotRef snapshot) const;
  int64_t ReadHint(std::string_view name) const;
  Status WriteHint(std::string_view name, int64_t id) const;
  Result<std::optional<int64_t>> FindLatestId() const;
  Result<bool> IsInBranch(int64_t id) const;
  Status FindGap() const;

  const TableDirectory* table_;
  Storage* storage_;
  std::string path_;
  mutable std::mutex mutex_;
  mutable Sighting last_sighting_;
  mutable LastParsed<SnapshotFile> last_read_;  // A commit looks at its base four times.
};

}  // namespace headrace
