#include "commit/stream_history.h"

namespace headrace {

Result<bool> StreamHistory::Has(int64_t identifier, const SnapshotStore& snapshots,
                                const SnapshotFile& latest) {
  for (int64_t id = latest.id; id > searched_id_; --id) {
    const Result<SnapshotFile> snapshot = id == latest.id ? latest : snapshots.Read(id);
    if (!snapshot.ok() && KindOf(snapshot.status()) == ErrorKind::kSnapshotNotFound) break;
    ARROW_RETURN_NOT_OK(snapshot);
    if (snapshot->commit_user != user_) continue;
    last_identifier_ = snapshot->commit_identifier;
    break;
  }
  searched_id_ = latest.id;
  return last_identifier_ >= identifier;
}

}  // namespace headrace
