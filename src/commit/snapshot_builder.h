#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "commit/commit_settings.h"
#include "metadata/bucket_increment.h"
#include "metadata/manifest_writer.h"
#include "metadata/snapshot_store.h"

namespace headrace {

/// Takes a partition as a serialized row.
using PartitionTest = std::function<bool(const std::string&)>;

struct SnapshotPurpose {
  std::string user = {};
  int64_t identifier = 0;
  PartitionTest replaces = {};  ///< Empty unless it is an overwrite.
};

/// Writes the manifests of one commit, and proposes a snapshot on top of whichever is the latest.
/// It owns those files, and deletes them unless told that a snapshot may name them.
class SnapshotBuilder {
 public:
  /// All four must outlive the builder.
  SnapshotBuilder(const TableContext& table, const CommitSettings& settings,
                  ManifestWriter& manifests, const SnapshotPurpose& purpose);

  /// Writes the manifests of the new files, which serve every proposal. With row tracking each
  /// proposal writes its own instead, since they hold row ids.
  Status Add(const IncrementViews& increments);

  /// Everything that the snapshot names is durable. The files of the proposal before are deleted,
  /// so it must have lost its race.
  Result<SnapshotFile> Propose(const std::optional<SnapshotFile>& latest);

  /// The last proposal is published, or may be.
  void Release();

 private:
  Result<std::vector<ManifestEntry>> DeletionsIn(const SnapshotFile& latest) const;

  Status UpdateIndexManifest(SnapshotFile& snapshot);

  Status AddWithRowIds(SnapshotFile& snapshot, std::vector<ManifestFileMeta>& delta);

  const TableContext* table_;
  const CommitSettings* settings_;
  ManifestWriter* manifests_;
  const SnapshotPurpose* purpose_;

  std::vector<ManifestFileMeta> additions_;
  std::vector<ManifestEntry> awaiting_row_ids_;
  int64_t added_row_count_ = 0;
  bool compacts_ = false;
  std::map<std::pair<std::string, int32_t>, IndexEntry> hash_indexes_;  // By partition and bucket.
  std::optional<FileReference> changelog_list_;
  int64_t changelog_row_count_ = 0;
  std::vector<PendingFile> addition_files_;
  std::vector<PendingFile> proposal_files_;
};

}  // namespace headrace
