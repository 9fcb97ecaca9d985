#include "commit/conflicts/requirement_check.h"

#include "base/error.h"
#include "metadata/manifest_reader.h"

namespace headrace {

Result<const std::vector<ManifestEntry>*> LatestState::LiveFiles() {
  if (!live_files_) {
    ARROW_ASSIGN_OR_RAISE(live_files_, ReadLiveEntries(*table_, *snapshot_));
  }
  return &*live_files_;
}

Status BucketConflict(const BucketChange& ours, std::string_view rival, std::string_view remedy) {
  return Error(ErrorKind::kCommitConflict, "{} has also changed {}; {}", rival, ours.Directory(),
               remedy);
}

Status OwnConflict(const BucketChange& change) {
  return Error(
      ErrorKind::kCommitConflict,
      "two changes in this commit are to the same files or keys of {}; commit one, and then "
      "make the other again",
      change.Directory());
}

std::string RivalIn(const SnapshotFile& snapshot) { return Format("snapshot {}", snapshot.id); }

std::string RivalInGap(std::string_view reason) {
  return Format("{}, so for all that is known another", reason);
}

}  // namespace headrace
