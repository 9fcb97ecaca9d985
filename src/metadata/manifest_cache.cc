#include "metadata/manifest_cache.h"

#include <algorithm>

namespace headrace {

Result<std::shared_ptr<const ManifestByPartition>> ManifestCache::Read(
    const TableDirectory& table, const ManifestFileMeta& manifest) {
  // Enough for some tens of thousands of data files, and for the small manifests between merges.
  constexpr int64_t kMaxBytes = int64_t{16} << 20;
  constexpr size_t kMaxManifests = 128;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, manifest.file_name, &Entry::first);
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
      return found->second;
    }
  }
  ARROW_ASSIGN_OR_RAISE(auto read, ManifestByPartition::Read(table, manifest));
  auto shared = std::make_shared<const ManifestByPartition>(std::move(read));
  if (shared->memory_bytes() > kMaxBytes) return shared;

  const std::scoped_lock lock(mutex_);
  entries_.emplace_front(manifest.file_name, shared);
  memory_bytes_ += shared->memory_bytes();
  while (memory_bytes_ > kMaxBytes || entries_.size() > kMaxManifests) {
    memory_bytes_ -= entries_.back().second->memory_bytes();
    entries_.pop_back();
  }
  return shared;
}

}  // namespace headrace
