#include "commit/conflict_detector.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "metadata/manifest_reader.h"

namespace headrace {

ConflictDetector::ConflictDetector(const TableContext& table,
                                   const std::vector<const BucketIncrement*>& increments)
    : table_(&table), checked_snapshot_id_(std::numeric_limits<int64_t>::max()) {
  for (const BucketIncrement* increment : increments) {
    checked_snapshot_id_ = std::min(checked_snapshot_id_, increment->base_snapshot_id);
    by_partition_.emplace(increment->partition_row, increment);
    for (const DataFile& file : increment->files) file_names_.insert(file.file_name);
  }
}

Status ConflictDetector::CatchUpTo(const SnapshotFile& latest) {
  for (; checked_snapshot_id_ < latest.id; ++checked_snapshot_id_) {
    const Result<SnapshotFile> next = SnapshotStore(*table_).Read(checked_snapshot_id_ + 1);
    if (!next.ok() && KindOf(next.status()) == ErrorKind::kSnapshotNotFound) {
      // It has expired, so all that is left to go by is the whole table.
      ARROW_ASSIGN_OR_RAISE(const auto manifests, ReadManifestsOf(*table_, latest));
      ARROW_RETURN_NOT_OK(Inspect(manifests));
      checked_snapshot_id_ = latest.id;
      break;
    }
    ARROW_RETURN_NOT_OK(next);
    ARROW_ASSIGN_OR_RAISE(const auto delta, ReadManifestList(*table_, next->delta_manifest_list));
    ARROW_RETURN_NOT_OK(Inspect(delta));
  }
  return Status::OK();
}

Status ConflictDetector::Inspect(const std::vector<ManifestFileMeta>& manifests) {
  ARROW_ASSIGN_OR_RAISE(const auto entries, ReadEntries(*table_, manifests));
  for (const ManifestEntry& entry : entries) {
    if (file_names_.contains(entry.file.file_name)) {
      duplicate_ &=
          Error(ErrorKind::kInvalidState, "the file {} is committed already", entry.file.file_name);
    }
    const auto ours = by_partition_.find(entry.partition_row);
    if (entry.kind == ManifestEntry::kAdd && ours != by_partition_.end() &&
        entry.total_buckets != ours->second->total_buckets &&
        std::max(entry.total_buckets, ours->second->total_buckets) > 0) {
      bucket_count_clash_ &=
          Error(ErrorKind::kCommitConflict,
                "another commit gave {}/{} {} buckets, but these files were written for {}",
                table_->data_directory, table_->partitions.DirectoryOf(ours->second->partition),
                entry.total_buckets, ours->second->total_buckets);
    }
  }
  return Status::OK();
}

}  // namespace headrace
