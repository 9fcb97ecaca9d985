#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "headrace/partition.h"
#include "metadata/manifest_writer.h"
#include "metadata/table_change.h"
#include "metadata/table_context.h"
#include "options/job_options.h"

namespace headrace {

/// Writes the manifests of one commit, and proposes a snapshot on top of whichever is the latest.
/// It owns those files, and deletes them unless told that a snapshot may name them.
class SnapshotBuilder {
 public:
  /// The reference arguments must outlive the builder.
  SnapshotBuilder(const TableContext& table, const CommitOptions& options, ManifestFormat format,
                  PendingSyncs& syncs, const TableChange& change, std::string user,
                  int64_t identifier);

  /// Writes the manifests of the new files, which serve every proposal. With row tracking each
  /// proposal writes its own instead, since the manifests hold row ids.
  Status WriteAdditions();

  /// Returns a snapshot on top of `latest`, once all the `syncs` are done, so that everything that
  /// it names is durable. It deletes the
  /// files of the previous proposal, which must therefore have lost its race. `schema_id` is that
  /// of the latest schema, if the caller has just seen it.
  Result<SnapshotFile> Propose(const std::optional<SnapshotFile>& latest,
                               std::optional<int64_t> schema_id);

  /// The path of a file that WriteAdditions wrote, if there is one.
  std::optional<std::string> AnyAdditionFile() const {
    return addition_files_.empty() ? std::nullopt : std::optional(addition_files_[0].path());
  }

  /// With row tracking, the entries of the last proposal's delta, which have their row ids.
  std::vector<ManifestEntry>& numbered_entries() { return numbered_entries_; }

  /// What the last proposal overwrites.
  std::vector<ReplacedPartition>& replaced_partitions() { return replaced_partitions_; }

  /// Keeps the files of the last proposal, which is published or may be.
  void Release();

 private:
  Result<std::vector<ManifestEntry>> DeletionsIn(const SnapshotFile& latest) const;

  bool ChangesIndexes() const;
  Status NoteReplaced(const std::vector<ManifestEntry>& deletions,
                      const std::vector<IndexEntry>& indexes);
  Status UpdateIndexManifest(std::vector<IndexEntry> indexes, SnapshotFile& snapshot);

  Status WriteLists(const std::vector<ManifestFileMeta>& base,
                    const std::vector<ManifestFileMeta>& delta, SnapshotFile& snapshot);

  Status AddWithRowIds(SnapshotFile& snapshot, std::vector<ManifestFileMeta>& delta);

  const TableContext* table_;
  const CommitOptions* options_;
  PendingSyncs* syncs_;
  ManifestWriter manifests_;
  const TableChange* change_;
  std::string user_;
  int64_t identifier_;

  std::vector<ManifestFileMeta> additions_;
  std::vector<ManifestEntry> awaiting_row_ids_;
  std::vector<ManifestEntry> numbered_entries_;
  std::vector<ReplacedPartition> replaced_partitions_;
  int64_t added_row_count_ = 0;
  std::map<BucketKey, IndexEntry> hash_indexes_;
  std::set<std::string_view> removed_vector_files_;
  std::vector<IndexEntry> added_vector_files_;
  std::optional<FileReference> changelog_list_;
  int64_t changelog_row_count_ = 0;
  std::vector<PendingFile> addition_files_;
  std::vector<PendingFile> proposal_files_;
};

}  // namespace headrace
