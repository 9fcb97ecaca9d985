#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "metadata/manifest_reader.h"

namespace headrace {

/// The manifests that one handle has read last, so that each commit of a stream, and the compaction
/// after a commit, decode only those that are new. A manifest never changes, and no other file ever
/// has its name, so nothing here goes out of date. Thread-safe.
class ManifestCache {
 public:
  Result<std::shared_ptr<const ManifestByPartition>> Read(const TableDirectory& table,
                                                          const ManifestFileMeta& manifest);

 private:
  using Entry = std::pair<std::string, std::shared_ptr<const ManifestByPartition>>;

  std::mutex mutex_;
  std::list<Entry> entries_;  // By file name, with the one that was used last in front.
  int64_t memory_bytes_ = 0;
};

}  // namespace headrace
