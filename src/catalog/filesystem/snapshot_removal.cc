#include "catalog/filesystem/snapshot_removal.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <arrow/buffer.h>

#include "base/error.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

// Whether there is a snapshot on one side of `id`: a later one if `step` is 1, and an earlier one
// if it is -1.
Result<bool> HasSnapshotBeside(const SnapshotDirectory& snapshots, int64_t id, int step) {
  ARROW_ASSIGN_OR_RAISE(const bool has_neighbour, snapshots.Exists(id + step));
  if (has_neighbour) return true;
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, snapshots.Ids());
  return !ids.empty() && (step > 0 ? ids.back() > id : ids.front() < id);
}

// Whether the snapshot `id` is the latest, and the history goes on without it.
Result<bool> MayBeWithdrawn(const SnapshotDirectory& snapshots, int64_t id) {
  ARROW_ASSIGN_OR_RAISE(const bool has_next, snapshots.Exists(id + 1));
  if (has_next) return false;
  return HasSnapshotBeside(snapshots, id, -1);
}

Status RefreshHints(const SnapshotDirectory& snapshots) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, snapshots.Ids());
  if (ids.empty()) return Status::OK();
  snapshots.HintLatest(ids.back());
  snapshots.HintEarliest(ids.front());
  return Status::OK();
}

// A commit that has taken the id either gives it up again soon, or the history has gone on from it.
Status PutBack(const SnapshotDirectory& snapshots, int64_t id, std::string_view json) {
  constexpr int64_t kLongestWaitMillis = 512;
  for (int64_t wait_millis = 1; wait_millis <= kLongestWaitMillis; wait_millis *= 2) {
    const PublishResult result = snapshots.Create(id, json);
    ARROW_RETURN_NOT_OK(result.error);
    if (result.outcome == PublishOutcome::kPublished) break;
    snapshots.table().environment.clock->SleepMillis(wait_millis);
  }
  return RefreshHints(snapshots);
}

// Returns whether the snapshot is gone.
Result<bool> DeleteIfSuperseded(const SnapshotDirectory& snapshots, int64_t id) {
  ARROW_ASSIGN_OR_RAISE(const bool has_later, HasSnapshotBeside(snapshots, id, 1));
  if (!has_later) return false;
  // It is not parsed, since a damaged snapshot can expire too.
  const auto json = snapshots.table().storage().ReadAll(snapshots.PathOf(id));
  if (!json.ok()) {
    ARROW_RETURN_NOT_OK(snapshots.Exists(id).ValueOr(true) ? json.status() : snapshots.Sync());
    return true;
  }
  ARROW_RETURN_NOT_OK(snapshots.Delete(id));

  ARROW_ASSIGN_OR_RAISE(const bool has_next, snapshots.Exists(id + 1));
  if (has_next) return true;
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, snapshots.Ids());
  if (!ids.empty()) return true;
  ARROW_RETURN_NOT_OK(PutBack(snapshots, id, std::string_view(**json)));
  return false;
}

// Returns whether the snapshot stays deleted.
Result<bool> DeleteIfLatest(const SnapshotDirectory& snapshots, const StoredSnapshot& latest,
                            Withdrawer withdrawer) {
  ARROW_RETURN_NOT_OK(snapshots.HintBefore(latest.id));
  // Moving the hint took a while, in which a commit may have come.
  ARROW_ASSIGN_OR_RAISE(const bool is_there, snapshots.Holds(SnapshotRef::Of(latest)));
  ARROW_ASSIGN_OR_RAISE(const bool has_next, snapshots.Exists(latest.id + 1));
  if (has_next || !is_there) return false;
  ARROW_RETURN_NOT_OK(snapshots.Delete(latest.id));

  // The marks come first: an expiry of the one before removes its mark after that snapshot.
  bool is_barred = false;
  if (withdrawer == Withdrawer::kRollback) {
    ARROW_ASSIGN_OR_RAISE(const auto marks,
                          MarksOf(snapshots.table().storage(), snapshots.PathOf(latest.id - 1)));
    is_barred = std::ranges::any_of(marks, IsStandingMark);
  }
  ARROW_ASSIGN_OR_RAISE(const bool fits, is_barred ? false : MayBeWithdrawn(snapshots, latest.id));
  if (!fits) ARROW_RETURN_NOT_OK(PutBack(snapshots, latest.id, latest.json));
  return fits;
}

Status DeleteAllBefore(const SnapshotDirectory& snapshots, int64_t id) {
  // A commit that builds on a snapshot which is gone takes itself back, so this ends.
  for (;;) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> left, snapshots.Ids());
    if (left.empty() || left.front() >= id) return Status::OK();
    ARROW_RETURN_NOT_OK(RunUnderMark(snapshots.table().storage(), {snapshots.PathOf(left.front())},
                                     [&] { return snapshots.Delete(left.front()); }));
  }
}

// A mark may be that of an earlier snapshot of the same id, so the next must have built on its
// copy.
Status PutBackFrom(const std::string& mark, const SnapshotDirectory& snapshots, int64_t id) {
  Storage& storage = snapshots.table().storage();
  const Result<StoredSnapshot> copy = StoredSnapshot::Read(storage, mark);
  const Result<SnapshotFile> next = snapshots.Read(id + 1);
  if (!copy.ok() || !next.ok() ||
      !StartsFromFilesOf(snapshots.table(), *next, *copy).ValueOr(false))
    return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const bool has_previous, snapshots.Exists(id - 1));
  if (!has_previous) return Status::OK();
  ARROW_RETURN_NOT_OK(snapshots.Create(id, copy->json).error);
  return storage.Delete(mark);
}

Status FillGap(const SnapshotDirectory& snapshots, int64_t id) {
  Storage& storage = snapshots.table().storage();
  ARROW_ASSIGN_OR_RAISE(const auto marks, MarksOf(storage, snapshots.PathOf(id)));
  // A mark on the next snapshot keeps a rollback from passing the gap meanwhile.
  const std::string next_path = snapshots.PathOf(id + 1);
  for (const std::string& mark : marks) {
    ARROW_RETURN_NOT_OK(RunUnderMark(storage, {next_path, {next_path}},
                                     [&] { return PutBackFrom(mark, snapshots, id); }));
  }
  return Status::OK();
}

}  // namespace

Status DeleteExpiredSnapshot(const SnapshotDirectory& snapshots, int64_t id) {
  // Expiries need not wait for each other. Only a rollback can come to need this id, and it waits.
  bool is_gone = false;
  ARROW_RETURN_NOT_OK(RunUnderMark(snapshots.table().storage(), {snapshots.PathOf(id)}, [&] {
    return DeleteIfSuperseded(snapshots, id).Value(&is_gone);
  }));
  if (is_gone) return Status::OK();
  return Error(ErrorKind::kCommitConflict,
               "the table was rolled back while its snapshots expired; {} stays",
               snapshots.PathOf(id));
}

// The one before becomes the latest, so no delete of that may be under way either.
MarkedDeletion DeletionByRollback(const SnapshotDirectory& snapshots, int64_t id) {
  return {snapshots.PathOf(id), {snapshots.PathOf(id), snapshots.PathOf(id - 1)}};
}

Result<bool> WithdrawSnapshot(const SnapshotDirectory& snapshots, const SnapshotRef& latest,
                              Withdrawer withdrawer) {
  ARROW_ASSIGN_OR_RAISE(const bool may_go, MayBeWithdrawn(snapshots, latest.id));
  if (!may_go) return false;
  const Result<StoredSnapshot> stored = snapshots.Read(latest.id);
  if (!stored.ok() && KindOf(stored.status()) == ErrorKind::kSnapshotNotFound) return false;
  ARROW_RETURN_NOT_OK(stored);
  if (!latest.Names(*stored)) return false;

  MarkedDeletion deletion = DeletionByRollback(snapshots, latest.id);
  deletion.copy = stored->json;
  if (withdrawer == Withdrawer::kOwnCommit) deletion.unmarked_paths.clear();
  bool is_deleted = false;
  ARROW_RETURN_NOT_OK(RunUnderMark(snapshots.table().storage(), deletion, [&] {
    return DeleteIfLatest(snapshots, *stored, withdrawer).Value(&is_deleted);
  }));
  if (!is_deleted) return false;
  // The writer of the withdrawn snapshot may have pointed the hint at it since we moved that.
  ARROW_ASSIGN_OR_RAISE(const bool has_previous, snapshots.Exists(latest.id - 1));
  if (has_previous) {
    snapshots.HintLatest(latest.id - 1);
  } else {
    ARROW_RETURN_NOT_OK(RefreshHints(snapshots));
  }
  return true;
}

// In each case one step makes `other` the latest, and the history is never empty.
Result<bool> ReplaceOnlySnapshot(const SnapshotDirectory& snapshots, const SnapshotRef& only,
                                 const StoredSnapshot& other) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, snapshots.Ids());
  ARROW_ASSIGN_OR_RAISE(const bool is_there, snapshots.Holds(only));
  if (only.id == 0 ? !ids.empty() : ids.size() != 1 || !is_there) return false;
  // The ids of snapshots that have expired may be taken again.
  ARROW_RETURN_NOT_OK(CheckHasNoMarkInside(snapshots.table().storage(), snapshots.path()));
  ARROW_RETURN_NOT_OK(snapshots.table().storage().PrepareDirectory(snapshots.path()));
  ARROW_RETURN_NOT_OK(snapshots.RemoveHints());

  if (other.id == only.id) {
    ARROW_RETURN_NOT_OK(snapshots.table().storage().Replace(snapshots.PathOf(other.id), other.json,
                                                            Durability::kWhole));
    ARROW_RETURN_NOT_OK(snapshots.Sync());
    ARROW_RETURN_NOT_OK(RefreshHints(snapshots));
    ARROW_ASSIGN_OR_RAISE(const bool has_next, snapshots.Exists(other.id + 1));
    return !has_next;
  }

  const PublishResult placed = snapshots.Create(other.id, other.json);
  ARROW_RETURN_NOT_OK(placed.error);
  if (placed.outcome == PublishOutcome::kAlreadyExists) return false;
  if (other.id < only.id) return WithdrawSnapshot(snapshots, only, Withdrawer::kRollback);

  ARROW_RETURN_NOT_OK(DeleteAllBefore(snapshots, other.id));
  ARROW_RETURN_NOT_OK(RefreshHints(snapshots));
  return true;
}

Status CheckAndMendHistory(const SnapshotDirectory& snapshots) {
  if (IsLocal(snapshots.path())) return snapshots.CheckHistory();
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, snapshots.Ids());
  for (size_t i = 1; i < ids.size(); ++i) {
    if (ids[i] == ids[i - 1] + 2) {
      ARROW_RETURN_NOT_OK(Annotate(FillGap(snapshots, ids[i] - 1),
                                   Format("cannot put {} back", snapshots.PathOf(ids[i] - 1))));
    }
  }
  return snapshots.CheckHistory();
}

}  // namespace headrace
