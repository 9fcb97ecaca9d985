#include "metadata/metadata_store.h"

#include <utility>

#include "base/error.h"

namespace headrace {

// The latest snapshot can expire between the two steps. If the same one is missing twice, the error
// is returned.
Result<std::optional<SnapshotFile>> MetadataStore::LatestSnapshot() const {
  for (std::optional<int64_t> missing;;) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> id, LatestSnapshotId());
    if (!id) return std::nullopt;
    Result<SnapshotFile> snapshot = ReadSnapshot(*id);
    if (snapshot.ok() || KindOf(snapshot.status()) != ErrorKind::kSnapshotNotFound ||
        std::exchange(missing, id) == id)
      return snapshot;
  }
}

Result<bool> MetadataStore::HasInHistory(const SnapshotRef& snapshot) const {
  const Result<SnapshotFile> found = ReadSnapshot(snapshot.id);
  if (found.ok()) return snapshot.Names(*found);
  if (KindOf(found.status()) == ErrorKind::kSnapshotNotFound) return false;
  return found.status();
}

PublishResult MetadataStore::Publish(const SnapshotRef& expected, const SnapshotFile& next) {
  const Result<StoredSnapshot> stored =
      CatchExceptions([&]() -> Result<StoredSnapshot> { return StoredSnapshot::Of(next); });
  if (!stored.ok()) return {PublishOutcome::kFailed, stored.status()};
  return PublishStored(expected, *stored);
}

Result<std::map<std::string, TagFile>> MetadataStore::ReadAllTags() const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> names, TagNames());
  std::map<std::string, TagFile> tags;
  for (const std::string& name : names) {
    Result<TagFile> tag = ReadTagFile(name);
    if (!tag.ok() && KindOf(tag.status()) == ErrorKind::kTagNotFound) continue;
    ARROW_ASSIGN_OR_RAISE(tags[name], std::move(tag));
  }
  return tags;
}

Result<std::optional<int64_t>> MetadataStore::TimeOfFirstSchema() const {
  const Result<TableSchema> first = ReadSchema(0);
  if (first.ok()) return first->time_millis;
  if (KindOf(first.status()) == ErrorKind::kStorage) return first.status();
  return std::nullopt;
}

Result<std::vector<TableSchema>> MetadataStore::ReadAllSchemas() const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, SchemaIds());
  std::vector<TableSchema> schemas;
  for (const int64_t id : ids) {
    ARROW_ASSIGN_OR_RAISE(schemas.emplace_back(), ReadSchema(id));
  }
  return schemas;
}

}  // namespace headrace
