#include "commit/conflicts/conflict_detector.h"

#include <array>
#include <utility>

#include "commit/conflicts/bucket_checks.h"
#include "commit/conflicts/files_check.h"
#include "commit/conflicts/keys_check.h"
#include "commit/conflicts/new_files_check.h"
#include "commit/conflicts/overwrite_check.h"
#include "commit/conflicts/update_check.h"
#include "commit/conflicts/writer_check.h"

namespace headrace {

ConflictDetector::ConflictDetector(const TableContext& table, const TableChange& change)
    : table_(&table), change_(&change), streams_(table), later_(table, BasesOf(change.buckets)) {
  std::array checks = {MakeOverwriteCheck(table, change),
                       MakeNewFilesCheck(table, change),
                       MakeUpdateCheck(table, change),
                       MakeKeysCheck(table, change),
                       MakeBucketCountCheck(table, change, overtaking_),
                       MakeWriterCheck(table, change, overtaking_),
                       MakeCompactionCheck(table, change),
                       MakeFilesCheck(table, change)};
  for (CheckPtr& check : checks) {
    if (check) checks_.push_back({std::move(check)});
  }
}

Status ConflictDetector::CheckChange() {
  for (const Check& one : checks_) ARROW_RETURN_NOT_OK(one.check->CheckChange());
  return Status::OK();
}

Status ConflictDetector::CheckAgainst(const std::optional<SnapshotFile>& latest) {
  if (latest) ARROW_RETURN_NOT_OK(CheckHistory(*latest));
  if (has_checked_own_writers_) return Status::OK();
  for (const Check& one : checks_) ARROW_RETURN_NOT_OK(one.check->CheckOwnWriters());
  has_checked_own_writers_ = true;
  return Status::OK();
}

Status ConflictDetector::CheckHistory(const SnapshotFile& latest) {
  ARROW_RETURN_NOT_OK(CheckStreams(latest));
  const auto visit = [&](const SnapshotFile& snapshot, const std::vector<ManifestEntry>& delta) {
    for (Check& one : checks_) one.delta_fault &= one.check->CheckDelta(snapshot, delta);
    return Status::OK();
  };
  ARROW_ASSIGN_OR_RAISE(std::optional<std::string> gap, later_.CatchUpTo(latest, visit));
  // If `latest` expires while the gap is being checked, the next attempt must check it again.
  if (gap) unchecked_gap_ = std::move(gap);

  LatestState state(*table_, latest);
  for (const Check& one : checks_) {
    ARROW_RETURN_NOT_OK(one.delta_fault);
    if (unchecked_gap_) ARROW_RETURN_NOT_OK(one.check->CheckGap(*unchecked_gap_, state));
    ARROW_RETURN_NOT_OK(one.check->CheckLatest(state));
  }
  unchecked_gap_.reset();
  return Status::OK();
}

Status ConflictDetector::CheckStreams(const SnapshotFile& latest) {
  const bool forbids_writes = !change_->RequirementsOfKind<NoStreamWrites>().empty();
  const bool forbids_compactions = !change_->RequirementsOfKind<NoStreamCompacts>().empty();
  // Every snapshot of a keyed table hands the streams on, whatever it requires itself.
  if (forbids_writes || forbids_compactions || table_->has_primary_key())
    ARROW_RETURN_NOT_OK(streams_.CatchUpTo(latest));
  if (forbids_compactions) ARROW_RETURN_NOT_OK(streams_.CheckMayCompact());
  return forbids_writes ? streams_.CheckMayWrite() : Status::OK();
}

}  // namespace headrace
