#include "catalog/filesystem/publication.h"

#include <algorithm>
#include <cassert>
#include <set>

#include "base/error.h"
#include "catalog/filesystem/snapshot_removal.h"
#include "io/side_by_side.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

Result<bool> HasItsManifests(const TableDirectory& table, const SnapshotFile& snapshot) {
  const auto is_there = [&](const std::string& name) -> Result<bool> {
    ARROW_ASSIGN_OR_RAISE(const auto size_bytes,
                          table.storage().FileSize(table.ManifestPath(name)));
    return size_bytes.has_value();
  };
  for (const FileReference& list : {snapshot.base_manifest_list, snapshot.delta_manifest_list}) {
    ARROW_ASSIGN_OR_RAISE(const bool has_list, is_there(list.name));
    if (!has_list) return false;
  }
  ARROW_ASSIGN_OR_RAISE(const auto manifests, ReadManifestsOf(table, snapshot));
  for (const ManifestFileMeta& manifest : manifests) {
    ARROW_ASSIGN_OR_RAISE(const bool has_manifest, is_there(manifest.file_name));
    if (!has_manifest) return false;
  }
  return true;
}

// A data file that `snapshot` is the first to have, if there is one. A file that only changes its
// level is both deleted and added.
Result<std::optional<std::string>> AnyNewFileOf(const TableDirectory& table,
                                                const SnapshotFile& snapshot) {
  ARROW_ASSIGN_OR_RAISE(const auto delta, ReadDeltaEntries(table, snapshot));
  std::set<std::string_view> deleted;
  for (const ManifestEntry& entry : delta) {
    if (entry.kind == ManifestEntry::kDelete) deleted.insert(entry.file.file_name);
  }
  for (const ManifestEntry& entry : delta) {
    if (!deleted.contains(entry.file.file_name)) return entry.file.file_name;
  }
  return std::nullopt;
}

// Whether `next` starts from the files of `snapshot`. Nothing if that has no file of its own.
Result<std::optional<bool>> HasFileOf(const TableDirectory& table, const SnapshotFile& next,
                                      const SnapshotFile& snapshot) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> own_file, AnyNewFileOf(table, snapshot));
  if (!own_file) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(const auto entries, ReadBaseEntries(table, next));
  return std::ranges::any_of(
      entries, [&](const ManifestEntry& entry) { return entry.file.file_name == *own_file; });
}

// The same question for a snapshot with no file of its own, such as one that only masks rows.
Result<bool> StartsFromStateOf(const TableDirectory& table, const SnapshotFile& next,
                               const SnapshotFile& snapshot) {
  // An expiry spares the manifests of a snapshot that is in the history.
  ARROW_RETURN_NOT_OK(ReadManifestsOf(table, snapshot));
  ARROW_ASSIGN_OR_RAISE(const bool is_whole, HasItsManifests(table, snapshot));
  if (!is_whole) return false;
  ARROW_ASSIGN_OR_RAISE(const bool has_same_files, StartsFromFilesOf(table, next, snapshot));
  if (!has_same_files) return false;
  if (next.index_manifest == snapshot.index_manifest) return true;

  ARROW_ASSIGN_OR_RAISE(const auto our_indexes, ReadIndexManifest(table, snapshot));
  ARROW_ASSIGN_OR_RAISE(const auto their_indexes, ReadIndexManifest(table, next));
  const auto is_kept = [&](const IndexEntry& index) {
    return index.type != kDeletionVectorIndex ||
           std::ranges::count(their_indexes, index.file_name, &IndexEntry::file_name) > 0;
  };
  if (std::ranges::all_of(our_indexes, is_kept)) return true;
  return Error(ErrorKind::kStorage,
               "snapshots expired while it was being published, and the next has other deletion "
               "vectors");
}

enum class Placement : uint8_t {
  kNowhere,  // Another snapshot has the id.
  kInHistory,
  kBehindHistory,
  kBeyondHistory,
  kInAnotherTable,
};

// A table that was dropped and created again has no earlier snapshot either. But an expiry spares
// the manifests of the latest snapshot, and a drop does not.
Result<Placement> PlacementAfterExpiry(const SnapshotDirectory& snapshots,
                                       const SnapshotFile& snapshot) {
  ARROW_ASSIGN_OR_RAISE(const bool is_whole, HasItsManifests(snapshots.table(), snapshot));
  if (is_whole) return Placement::kInHistory;
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, snapshots.Ids());
  if (!ids.empty() && ids.back() == snapshot.id) return Placement::kInAnotherTable;
  return Error(ErrorKind::kStorage, "its manifests were deleted while it was being published");
}

// An id is free for a moment if a rollback deletes a snapshot just as a commit builds on it.
Result<Placement> PlacementBeforeNext(const SnapshotDirectory& snapshots,
                                      const SnapshotFile& snapshot) {
  ARROW_ASSIGN_OR_RAISE(const SnapshotFile next, snapshots.Read(snapshot.id + 1));
  ARROW_ASSIGN_OR_RAISE(const auto is_built_on, HasFileOf(snapshots.table(), next, snapshot));
  return is_built_on.value_or(true) ? Placement::kInHistory : Placement::kBehindHistory;
}

// An id is also free once its snapshot has expired, or been rolled back. A committer that stalled
// for so long would put its snapshot behind the history, where nothing ever builds on it, or beyond
// its end, where it would bring back what was rolled back. Either way, the snapshot that it built
// on is gone too.
Result<Placement> PlacementOf(const SnapshotDirectory& snapshots, const SnapshotRef& expected,
                              const SnapshotFile& snapshot) {
  using enum Placement;
  bool has_base = false;
  bool has_next = false;
  ARROW_RETURN_NOT_OK(RunSideBySide(
      snapshots.path(), {[&] { return snapshots.Holds(expected).Value(&has_base); },
                         [&] { return snapshots.Exists(snapshot.id + 1).Value(&has_next); }}));
  if (has_base) return has_next ? PlacementBeforeNext(snapshots, snapshot) : kInHistory;

  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, snapshots.Ids());
  if (!ids.empty() && ids.back() == snapshot.id) {
    // An expiry takes the oldest first, so it leaves nothing up to the id of the base.
    const bool has_expired =
        ids.front() > expected.id || snapshots.HintedEarliestId() > expected.id;
    return has_expired ? PlacementAfterExpiry(snapshots, snapshot) : kBeyondHistory;
  }
  const Result<SnapshotFile> next = snapshots.Read(snapshot.id + 1);
  if (!next.ok() && KindOf(next.status()) != ErrorKind::kSnapshotNotFound) return next.status();
  ARROW_ASSIGN_OR_RAISE(const std::optional<bool> has_own_file,
                        next.ok() ? HasFileOf(snapshots.table(), *next, snapshot) : std::nullopt);
  if (has_own_file) return *has_own_file ? kInHistory : kBehindHistory;
  // An expiry moves the hint after it has deleted the snapshots, so one that is still there came
  // later.
  const bool has_expiry_passed = snapshots.HintedEarliestId() > snapshot.id;
  ARROW_ASSIGN_OR_RAISE(const bool remains, snapshots.Holds(SnapshotRef::Of(snapshot)));
  if (!remains) {
    return Error(ErrorKind::kStorage,
                 "snapshots expired or were rolled back while it was being published");
  }
  if (has_expiry_passed || !next.ok()) return kBehindHistory;
  ARROW_ASSIGN_OR_RAISE(const bool is_built_on,
                        StartsFromStateOf(snapshots.table(), *next, snapshot));
  return is_built_on ? kInHistory : kBehindHistory;
}

// Storage that repeats a request can report "exists" for our own file, so any answer short of a
// clear success is settled by reading the snapshot. This changes nothing, so it can be repeated.
Result<Placement> Locate(const SnapshotDirectory& snapshots, const SnapshotRef& expected,
                         const SnapshotFile& snapshot, PublishOutcome answer) {
  if (answer != PublishOutcome::kPublished) {
    ARROW_ASSIGN_OR_RAISE(const SnapshotFile stored, snapshots.Read(snapshot.id));
    if (!SnapshotRef::Of(snapshot).Names(stored)) return Placement::kNowhere;
    ARROW_RETURN_NOT_OK(snapshots.Sync());
  }
  return PlacementOf(snapshots, expected, snapshot);
}

// Takes back a snapshot that is out of place. An error leaves the outcome unknown for good, since
// another look would no longer show what has become of the snapshot.
Result<PublishResult> Settle(const SnapshotDirectory& snapshots, const SnapshotRef& ours,
                             Placement placement) {
  using enum PublishOutcome;
  if (placement == Placement::kNowhere) return PublishResult{kAlreadyExists};
  if (placement == Placement::kInHistory) return PublishResult{kPublished};
  if (placement == Placement::kBeyondHistory) {
    ARROW_ASSIGN_OR_RAISE(const bool is_withdrawn,
                          WithdrawSnapshot(snapshots, ours, Withdrawer::kOwnCommit));
    if (is_withdrawn) return PublishResult{kAlreadyExists};
    return Error(ErrorKind::kStorage, "the table was rolled back while it was being published");
  }
  ARROW_ASSIGN_OR_RAISE(const bool remains, snapshots.Holds(ours));
  ARROW_RETURN_NOT_OK(remains ? snapshots.Delete(ours.id) : snapshots.Sync());
  if (placement == Placement::kInAnotherTable) {
    return PublishResult{kFailed, Error(ErrorKind::kCommitConflict,
                                        "the table {} was replaced by another during the commit",
                                        snapshots.table().path)};
  }
  if (IsLocal(snapshots.path())) return PublishResult{kAlreadyExists};
  // We, or a gateway that does not say so, may have sent the request twice. So this may have been
  // the second copy of a snapshot that has had its turn in the history.
  return Error(ErrorKind::kStorage, "snapshots expired while it was being published");
}

}  // namespace

PublishResult PublishSnapshot(const SnapshotDirectory& snapshots, const SnapshotRef& expected,
                              const StoredSnapshot& next) {
  assert(next.id == expected.id + 1);
  const Result<bool> has_base = CatchExceptions([&]() -> Result<bool> {
    // A crash must not keep our snapshot and drop the one before, which its writer may not have
    // synced yet.
    ARROW_RETURN_NOT_OK(snapshots.Sync());
    // Others can see a snapshot before it is taken back, so it is better not to create it. But a
    // request to a remote store takes about as long as has passed since a look that is fresh.
    const bool is_fresh = !IsLocal(snapshots.path()) && snapshots.HasJustSeen(expected);
    return expected.id == 0 || is_fresh ? true : snapshots.Holds(expected);
  });
  if (!has_base.ok()) return {PublishOutcome::kFailed, has_base.status()};
  if (!*has_base) return {PublishOutcome::kAlreadyExists};

  PublishResult answer = {PublishOutcome::kUnknown};
  const Result<PublishResult> settled = CatchExceptions([&]() -> Result<PublishResult> {
    answer = snapshots.Create(next.id, next.json);
    if (answer.outcome == PublishOutcome::kFailed) return answer;
    // An unknown outcome is hard on the caller, so a look that fails is tried once more.
    Result<Placement> placement = Locate(snapshots, expected, next, answer.outcome);
    if (!placement.ok()) placement = Locate(snapshots, expected, next, answer.outcome);
    ARROW_RETURN_NOT_OK(placement);
    return Settle(snapshots, SnapshotRef::Of(next), *placement);
  });
  if (!settled.ok()) return {PublishOutcome::kUnknown, answer.error & settled.status()};
  if (settled->outcome == PublishOutcome::kPublished) {
    snapshots.HintLatest(next.id);
    if (next.id == 1) snapshots.HintEarliest(next.id);
  }
  return *settled;
}

}  // namespace headrace
