#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "commit/bucket_conflicts.h"
#include "commit/update_conflicts.h"
#include "metadata/bucket_increment.h"
#include "metadata/snapshot_store.h"

namespace headrace {

/// Compares new files with what was committed since their writers opened. It reads each such
/// snapshot once, however often a commit is retried, and nothing older.
class ConflictDetector {
 public:
  /// The table and the increments must outlive the detector.
  ConflictDetector(const TableContext& table,
                   const std::vector<const BucketIncrement*>& increments);

  Status CatchUpTo(const SnapshotFile& latest);

  /// An error if some of the files are in a snapshot already.
  const Status& duplicate() const { return duplicate_; }

  /// An error if a partition has got files of another bucket count.
  const Status& bucket_count_clash() const { return bucket_count_clash_; }

  /// An error if an update by row id would undo or miss what others did.
  const Status& stale_update() const { return stale_update_; }

  /// An error if a bucket of a keyed table has had two writers, or a compaction is overtaken.
  const Status& own_writers_met() const { return buckets_.among_themselves(); }
  const Status& rival_writer() const { return rival_writer_; }

 private:
  Result<std::pair<SnapshotFile, std::vector<ManifestEntry>>> ReadDelta(int64_t snapshot_id) const;
  void FindDuplicates(const std::vector<ManifestEntry>& entries);
  void FindBucketCountClashes(const std::vector<ManifestEntry>& entries);

  const TableContext* table_;
  int64_t checked_snapshot_id_;
  std::unordered_set<std::string_view> file_names_;
  std::unordered_map<std::string_view, const BucketIncrement*> by_partition_;
  Status duplicate_;
  Status bucket_count_clash_;
  UpdateConflicts updates_;
  Status stale_update_;
  BucketConflicts buckets_;
  Status rival_writer_;
};

}  // namespace headrace
