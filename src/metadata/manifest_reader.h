#pragma once

#include <vector>

#include "base/pod_vector.h"
#include "metadata/manifest.h"
#include "metadata/snapshot_store.h"
#include "metadata/table_context.h"

namespace headrace {

Result<std::vector<ManifestFileMeta>> ReadManifestList(const TableContext& table,
                                                       const FileReference& list);

/// The snapshot's base manifests, then its delta.
Result<std::vector<ManifestFileMeta>> ReadManifestsOf(const TableContext& table,
                                                      const SnapshotFile& snapshot);

/// The additions and deletions in those manifests, in order.
Result<std::vector<ManifestEntry>> ReadEntries(const TableContext& table,
                                               const std::vector<ManifestFileMeta>& manifests);

/// The additions and deletions that a snapshot takes over from the one before it.
Result<std::vector<ManifestEntry>> ReadBaseEntries(const TableContext& table,
                                                   const SnapshotFile& snapshot);

/// The additions that no deletion cancels, in order.
std::vector<ManifestEntry> LiveEntriesAmong(std::vector<ManifestEntry> entries);

/// The files that make up a snapshot.
Result<std::vector<ManifestEntry>> ReadLiveEntries(const TableContext& table,
                                                   const SnapshotFile& snapshot);

/// The index files of a snapshot.
Result<std::vector<IndexEntry>> ReadIndexManifest(const TableContext& table,
                                                  const SnapshotFile& snapshot);

/// The hashes of the keys of a dynamic bucket.
Result<PodVector<int32_t>> ReadHashIndex(const TableContext& table, const List& partition,
                                         const IndexEntry& file);

/// Refuses counts and ids with which arithmetic would overflow.
Status CheckNumbers(const DataFileMeta& file);

}  // namespace headrace
