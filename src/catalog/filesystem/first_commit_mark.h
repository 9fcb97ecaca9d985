#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "catalog/filesystem/snapshot_directory.h"
#include "metadata/metadata_store.h"

namespace headrace {

/// A commit writes its manifest lists before its snapshot. So a first commit that is under way, or
/// has died, looks just like a table whose snapshots are lost. This mark tells them apart: an empty
/// file in `snapshot/`, named as any writer names its draft of snapshot 1.
class FirstCommitMark final : public CommitScope {
 public:
  /// Makes the mark durable, or returns null if the table has a snapshot. `snapshots` must outlive
  /// the mark, and the mark must outlive the commit's hold on its manifest lists.
  static Result<std::unique_ptr<FirstCommitMark>> PlaceIfFirst(const SnapshotDirectory& snapshots);

  /// Fails with kCorruptTable if a table that has no snapshot has manifest lists, which neither a
  /// mark nor a branch explains.
  static Status CheckNoHistoryIsLost(const SnapshotDirectory& snapshots);

  /// Java and pypaimon leave no mark, and may wait for a lock before they publish. So for this long
  /// after its last manifest list, a table with no snapshot may be in the middle of their commit.
  static constexpr int64_t kUnmarkedCommitMillis = 30'000;
  static Result<bool> MayHaveUnmarkedCommit(const SnapshotDirectory& snapshots);

  /// Deletes another writer's draft of any file. One of snapshot 1 serves as a mark, so a mark
  /// takes its place.
  static Status DeleteDraft(Storage& storage, const std::string& path);

  FirstCommitMark(const SnapshotDirectory& snapshots, std::string path)
      : snapshots_(&snapshots), path_(std::move(path)) {}
  FirstCommitMark(const FirstCommitMark&) = delete;
  FirstCommitMark& operator=(const FirstCommitMark&) = delete;

  /// Removes the mark, unless there are manifest lists and still no snapshot.
  ~FirstCommitMark() override;

 private:
  Status RemoveUnlessNeeded() const;

  const SnapshotDirectory* snapshots_;
  std::string path_;
};

}  // namespace headrace
