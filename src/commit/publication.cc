#include "commit/publication.h"

#include <algorithm>

#include "base/error.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

// An id is also free once its snapshot has expired. A committer that stalled for so long would put
// its snapshot behind the history, where nothing ever builds on it. Expiry takes the oldest first,
// so the snapshot that it built on is then gone too.
Result<bool> IsInHistory(const TableContext& table, const SnapshotFile& snapshot,
                         const Lineage& lineage) {
  const SnapshotStore snapshots(table);
  const Result<SnapshotFile> before = snapshots.Read(snapshot.id - 1);
  if (before.ok() && before->delta_manifest_list.name == lineage.base_delta_list) return true;
  if (!before.ok() && KindOf(before.status()) != ErrorKind::kSnapshotNotFound)
    return before.status();
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, snapshots.Ids());
  if (!ids.empty() && ids.back() == snapshot.id) return true;

  const Result<SnapshotFile> next = snapshots.Read(snapshot.id + 1);
  if (next.ok() && lineage.own_file) {
    ARROW_ASSIGN_OR_RAISE(const auto entries, ReadBaseEntries(table, *next));
    return std::ranges::any_of(entries, [&](const ManifestEntry& entry) {
      return entry.file.file_name == lineage.own_file;
    });
  }
  if (!next.ok() && KindOf(next.status()) != ErrorKind::kSnapshotNotFound) return next.status();
  ARROW_ASSIGN_OR_RAISE(const bool remains, snapshots.Exists(snapshot.id));
  // With no file of its own to look for, the count of rows has to tell.
  if (remains)
    return next.ok() &&
           next->total_record_count - next->delta_record_count == snapshot.total_record_count;
  return Error(ErrorKind::kStorage, "snapshots expired while it was being published");
}

// Storage that repeats a request can report "exists" for our own file, so any answer short of a
// clear success or failure is settled by reading the snapshot.
Result<PublishOutcome> Settle(const TableContext& table, const SnapshotFile& snapshot,
                              const Lineage& lineage, PublishOutcome answer) {
  const SnapshotStore snapshots(table);
  if (answer == PublishOutcome::kFailed) return answer;
  if (answer != PublishOutcome::kPublished) {
    ARROW_ASSIGN_OR_RAISE(const SnapshotFile stored, snapshots.Read(snapshot.id));
    if (stored.uuid != snapshot.uuid) return PublishOutcome::kAlreadyExists;
    ARROW_RETURN_NOT_OK(snapshots.Sync());
  }
  ARROW_ASSIGN_OR_RAISE(const bool is_in_history, IsInHistory(table, snapshot, lineage));
  if (is_in_history) return PublishOutcome::kPublished;
  ARROW_RETURN_NOT_OK(snapshots.Delete(snapshot.id));
  return PublishOutcome::kAlreadyExists;
}

}  // namespace

PublishResult PublishSnapshot(const TableContext& table, const SnapshotFile& snapshot,
                              const Lineage& lineage) {
  Status error;
  const Result<PublishOutcome> outcome = CatchExceptions([&] {
    const PublishResult answer = SnapshotStore(table).Publish(snapshot);
    error = answer.error;
    // An unknown outcome is hard on the caller, so one failure to look is not taken for it.
    Result<PublishOutcome> settled = Settle(table, snapshot, lineage, answer.outcome);
    return settled.ok() ? settled : Settle(table, snapshot, lineage, answer.outcome);
  });
  if (!outcome.ok()) return {PublishOutcome::kUnknown, error & outcome.status()};
  return {*outcome, *outcome == PublishOutcome::kFailed ? error : Status::OK()};
}

}  // namespace headrace
