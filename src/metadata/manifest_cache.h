#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "metadata/manifest_reader.h"

namespace headrace {

/// The manifests and manifest lists that one handle has used last, so that each commit, and the
/// compaction after it, decode only those that are new. Such a file never changes, and no other
/// ever has its name, so nothing here goes out of date. Thread-safe.
class ManifestCache {
 public:
  Result<std::shared_ptr<const ManifestByPartition>> Read(const TableDirectory& table,
                                                          const ManifestFileMeta& manifest);

  /// As ReadManifestsOf. It too fails if a local list is gone or cut short.
  Result<std::vector<ManifestFileMeta>> ManifestsOf(const TableDirectory& table,
                                                    const SnapshotFile& snapshot);
  /// Notes what the base and delta lists of a snapshot hold, as their writer knows.
  void NoteManifestsOf(const SnapshotFile& snapshot, std::vector<ManifestFileMeta> manifests);

 private:
  struct Lists {
    std::string base_name;
    std::string delta_name;
    std::vector<ManifestFileMeta> manifests;
  };
  using Entry = std::pair<std::string, std::shared_ptr<const ManifestByPartition>>;

  std::mutex mutex_;
  std::list<Entry> entries_;  // By file name, with the one that was used last in front.
  int64_t memory_bytes_ = 0;
  std::shared_ptr<const Lists> last_lists_;
};

}  // namespace headrace
