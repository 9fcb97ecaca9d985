#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "metadata/bucket_increment.h"
#include "metadata/manifest_writer.h"
#include "metadata/snapshot_store.h"

namespace headrace {

/// What a commit does to the files that are there.
enum class Replaces : uint8_t { kNothing, kItsPartitions, kEverything };

/// Writes the manifests of one commit, and proposes a snapshot on top of whichever is the latest.
/// It owns those files, and deletes them unless told that a snapshot may name them.
class SnapshotBuilder {
 public:
  /// The table and the manifest writer must outlive the builder.
  SnapshotBuilder(const TableContext& table, ManifestWriter& manifests, Replaces replaces,
                  std::string commit_user);

  /// Writes the manifests of the new files, which serve every proposal. With row tracking each
  /// proposal writes its own instead, since they hold row ids.
  Status Add(const std::vector<const BucketIncrement*>& increments);

  /// Everything that the snapshot names is durable. The files of the proposal before are deleted,
  /// so it must have lost its race.
  Result<SnapshotFile> Propose(const std::optional<SnapshotFile>& latest);

  /// The last proposal is published, or may be.
  void Release();

 private:
  Result<std::vector<ManifestEntry>> DeletionsIn(const SnapshotFile& latest) const;

  Status UpdateIndexManifest(SnapshotFile& snapshot);
  bool IsReplaced(const std::string& partition_row) const;
  Status AddWithRowIds(SnapshotFile& snapshot, std::vector<ManifestFileMeta>& delta);

  const TableContext* table_;
  ManifestWriter* manifests_;
  Replaces replaces_;
  std::string commit_user_;

  std::unordered_set<std::string> partition_rows_;
  std::vector<ManifestFileMeta> additions_;
  std::vector<ManifestEntry> awaiting_row_ids_;
  int64_t added_row_count_ = 0;
  bool compacts_ = false;
  std::vector<IndexEntry> hash_indexes_;
  std::optional<FileReference> changelog_list_;
  int64_t changelog_row_count_ = 0;
  std::vector<PendingFile> addition_files_;
  std::vector<PendingFile> proposal_files_;
};

}  // namespace headrace
