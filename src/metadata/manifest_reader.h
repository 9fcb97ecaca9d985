#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include <arrow/array/array_nested.h>

#include "columns/array_values.h"
#include "metadata/index_manifest.h"
#include "metadata/manifest.h"
#include "metadata/snapshot_file.h"
#include "metadata/table_directory.h"

namespace headrace {

Result<std::vector<ManifestFileMeta>> ReadManifestList(const TableDirectory& table,
                                                       const FileReference& list);

/// The snapshot's base manifests, then its delta.
Result<std::vector<ManifestFileMeta>> ReadManifestsOf(const TableDirectory& table,
                                                      const SnapshotFile& snapshot);

/// The additions and deletions in those manifests, in order.
Result<std::vector<ManifestEntry>> ReadEntries(const TableDirectory& table,
                                               const std::vector<ManifestFileMeta>& manifests);

/// The additions and deletions that a snapshot takes over from the one before it.
Result<std::vector<ManifestEntry>> ReadBaseEntries(const TableDirectory& table,
                                                   const SnapshotFile& snapshot);

/// The additions and deletions that a snapshot's own commit made.
Result<std::vector<ManifestEntry>> ReadDeltaEntries(const TableDirectory& table,
                                                    const SnapshotFile& snapshot);

/// The additions that no deletion cancels, in order.
std::vector<ManifestEntry> LiveEntriesAmong(std::vector<ManifestEntry> entries);

/// The files that make up a snapshot.
Result<std::vector<ManifestEntry>> ReadLiveEntries(const TableDirectory& table,
                                                   const SnapshotFile& snapshot);

/// Whether `next` takes over exactly the files that make up `snapshot`.
Result<bool> StartsFromFilesOf(const TableDirectory& table, const SnapshotFile& next,
                               const SnapshotFile& snapshot);

/// One manifest, held as columns. Making entries of those costs more than reading them, so that is
/// done only for the partitions that are asked for.
class ManifestByPartition {
 public:
  static Result<ManifestByPartition> Read(const TableDirectory& table,
                                          const ManifestFileMeta& manifest);

  /// Appends the additions and deletions of one partition, in order.
  Status AddEntries(std::string_view partition_row, std::vector<ManifestEntry>& entries) const;
  int64_t memory_bytes() const { return memory_bytes_; }

 private:
  // Consecutive entries of one partition.
  struct Stretch {
    std::string_view partition_row;  // It points into the batch.
    const arrow::StructArray* batch;
    Run rows;
  };

  std::string path_;
  std::vector<std::shared_ptr<arrow::StructArray>> batches_;
  std::vector<Stretch> stretches_;  // Sorted by partition, and otherwise in the order of the file.
  int64_t memory_bytes_ = 0;
};

/// The index files of a snapshot.
Result<std::vector<IndexEntry>> ReadIndexManifest(const TableDirectory& table,
                                                  const SnapshotFile& snapshot);

/// The hash indexes of a snapshot, by the rows of their partitions.
using HashIndexes = std::unordered_map<std::string, std::vector<IndexEntry>>;
Result<HashIndexes> ReadHashIndexes(const TableDirectory& table, const SnapshotFile& snapshot);

/// Refuses counts and ids with which arithmetic would overflow.
Status CheckNumbers(const DataFileMeta& file);

}  // namespace headrace
