#include "metadata/manifest_cache.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace headrace {
namespace {

// A remote list is taken on trust, as it is in recent_manifests.h.
bool IsStillThere(const TableDirectory& table, const FileReference& list) {
  if (!IsLocal(table.path)) return true;
  return list.size_bytes &&
         table.storage().FileSize(table.ManifestPath(list.name)).ValueOr(std::nullopt) ==
             list.size_bytes;
}

}  // namespace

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

Result<std::vector<ManifestFileMeta>> ManifestCache::ManifestsOf(const TableDirectory& table,
                                                                 const SnapshotFile& snapshot) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Lists> known = last_lists_;
  lock.unlock();
  const FileReference& base = snapshot.base_manifest_list;
  const FileReference& delta = snapshot.delta_manifest_list;
  if (known && known->base_name == base.name && known->delta_name == delta.name &&
      IsStillThere(table, base) && IsStillThere(table, delta))
    return known->manifests;
  ARROW_ASSIGN_OR_RAISE(auto manifests, ReadManifestsOf(table, snapshot));
  NoteManifestsOf(snapshot, manifests);
  return manifests;
}

void ManifestCache::NoteManifestsOf(const SnapshotFile& snapshot,
                                    std::vector<ManifestFileMeta> manifests) {
  auto lists = std::make_shared<const Lists>(Lists{
      snapshot.base_manifest_list.name, snapshot.delta_manifest_list.name, std::move(manifests)});
  const std::scoped_lock lock(mutex_);
  last_lists_ = std::move(lists);
}

}  // namespace headrace
