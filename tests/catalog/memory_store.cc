#include "catalog/memory_store.h"

#include <map>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/format.h"

namespace headrace::testing {
namespace {

template <typename Key, typename Item>
std::vector<Key> KeysOf(const std::map<Key, Item>& items) {
  std::vector<Key> keys;
  for (const auto& [key, item] : items) keys.push_back(key);
  return keys;
}

template <typename Item>
std::optional<int64_t> LastKeyOf(const std::map<int64_t, Item>& items) {
  return items.empty() ? std::nullopt : std::optional(items.rbegin()->first);
}

template <typename Key, typename Item>
Result<Item> ItemAt(const std::map<Key, Item>& items, const Key& key, ErrorKind if_missing) {
  const auto found = items.find(key);
  if (found == items.end()) return Error(if_missing, "{} is not in memory", key);
  return found->second;
}

class MemoryStore : public MetadataStore {
 public:
  Result<std::vector<int64_t>> SnapshotIds() const override {
    const std::scoped_lock lock(mutex_);
    return KeysOf(snapshots_);
  }

  Result<bool> HasSnapshot(int64_t id) const override {
    const std::scoped_lock lock(mutex_);
    return snapshots_.contains(id);
  }

  Result<StoredSnapshot> ReadStoredSnapshot(int64_t id) const override {
    const std::scoped_lock lock(mutex_);
    return ItemAt(snapshots_, id, ErrorKind::kSnapshotNotFound);
  }

  Result<std::optional<int64_t>> LatestSnapshotId() const override {
    const std::scoped_lock lock(mutex_);
    return LastKeyOf(snapshots_);
  }

  std::string NameOfSnapshot(int64_t id) const override { return Format("snapshot {}", id); }

  PublishResult PublishStored(const SnapshotRef& expected, const StoredSnapshot& next) override {
    const std::scoped_lock lock(mutex_);
    if (!IsLatest(expected)) return {PublishOutcome::kAlreadyExists};
    snapshots_[next.id] = next;
    return {PublishOutcome::kPublished};
  }

  Status DeleteSnapshot(int64_t id) override {
    const std::scoped_lock lock(mutex_);
    if (LastKeyOf(snapshots_) == id) return Error(ErrorKind::kCommitConflict, "{} stays", id);
    snapshots_.erase(id);
    return Status::OK();
  }

  Result<bool> Withdraw(const SnapshotRef& latest) override {
    const std::scoped_lock lock(mutex_);
    return snapshots_.size() > 1 && IsLatest(latest) && snapshots_.erase(latest.id) > 0;
  }

  Result<bool> ReplaceHistory(const SnapshotRef& only, const StoredSnapshot& other) override {
    const std::scoped_lock lock(mutex_);
    if (snapshots_.size() > 1 || !IsLatest(only)) return false;
    snapshots_ = {{other.id, other}};
    return true;
  }

  Result<std::vector<int64_t>> ChangelogIds() const override {
    const std::scoped_lock lock(mutex_);
    return KeysOf(changelogs_);
  }

  Result<SnapshotFile> ReadChangelog(int64_t id) const override {
    const std::scoped_lock lock(mutex_);
    return ItemAt(changelogs_, id, ErrorKind::kSnapshotNotFound);
  }

  Status KeepChangelogs(std::span<const StoredSnapshot> snapshots) override {
    const std::scoped_lock lock(mutex_);
    for (const StoredSnapshot& snapshot : snapshots) changelogs_[snapshot.id] = snapshot;
    return Status::OK();
  }

  Status DeleteChangelogs(std::span<const int64_t> ids) override {
    const std::scoped_lock lock(mutex_);
    for (const int64_t id : ids) changelogs_.erase(id);
    return Status::OK();
  }

  Result<std::vector<int64_t>> SchemaIds() const override {
    const std::scoped_lock lock(mutex_);
    return KeysOf(schemas_);
  }

  Result<std::optional<int64_t>> LatestSchemaId() const override {
    const std::scoped_lock lock(mutex_);
    return LastKeyOf(schemas_);
  }

  Result<TableSchema> ReadSchema(int64_t id) const override {
    const std::scoped_lock lock(mutex_);
    return ItemAt(schemas_, id, ErrorKind::kCorruptTable);
  }

  Result<bool> PublishSchema(const TableSchema& schema) override {
    const std::scoped_lock lock(mutex_);
    return schemas_.emplace(schema.id, schema).second;
  }

  Status DeleteSchema(int64_t id) override {
    const std::scoped_lock lock(mutex_);
    schemas_.erase(id);
    return Status::OK();
  }

  Result<std::vector<std::string>> TagNames() const override {
    const std::scoped_lock lock(mutex_);
    return KeysOf(tags_);
  }

  Result<TagFile> ReadTagFile(std::string_view name) const override {
    const std::scoped_lock lock(mutex_);
    return ItemAt(tags_, std::string(name), ErrorKind::kTagNotFound);
  }

  Status CreateTag(std::string_view name, const TagFile& tag) override {
    const std::scoped_lock lock(mutex_);
    if (tags_.emplace(name, tag).second) return Status::OK();
    return Error(ErrorKind::kTagExists, "tag {} exists", name);
  }

  Status ReplaceTag(std::string_view name, const TagFile& tag) override {
    const std::scoped_lock lock(mutex_);
    tags_[std::string(name)] = tag;
    return Status::OK();
  }

  Status DeleteTag(std::string_view name) override {
    const std::scoped_lock lock(mutex_);
    if (tags_.erase(std::string(name)) > 0) return Status::OK();
    return Error(ErrorKind::kTagNotFound, "{} is not in memory", name);
  }

 private:
  bool IsLatest(const SnapshotRef& snapshot) const {
    return snapshots_.empty() ? snapshot.id == 0 : snapshot.Names(snapshots_.rbegin()->second);
  }

  mutable std::mutex mutex_;
  std::map<int64_t, StoredSnapshot> snapshots_;
  std::map<int64_t, StoredSnapshot> changelogs_;
  std::map<int64_t, TableSchema> schemas_;
  std::map<std::string, TagFile> tags_;
};

class MemoryCatalog : public TableCatalog {
 public:
  std::shared_ptr<MetadataStore> StoreOf(const TableDirectory& table,
                                         std::string_view branch) const override {
    const std::scoped_lock lock(mutex_);
    auto& store = stores_[table.path][std::string(branch)];
    if (!store) store = std::make_shared<MemoryStore>();
    return store;
  }

  Result<std::vector<std::string>> BranchesOf(const TableDirectory& table) const override {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> names;
    for (const auto& [name, store] : stores_[table.path]) {
      ARROW_ASSIGN_OR_RAISE(const auto schema_id, store->LatestSchemaId());
      if (schema_id && name != kMainBranch) names.push_back(name);
    }
    return names;
  }

  Status CreateBranch(const TableDirectory& table, std::string_view branch,
                      const BranchStart& start) const override {
    const auto store = std::make_shared<MemoryStore>();
    for (const TableSchema& schema : start.schemas)
      ARROW_RETURN_NOT_OK(store->PublishSchema(schema));
    if (start.tag) {
      ARROW_RETURN_NOT_OK(store->CreateTag(start.tag_name, *start.tag));
      ARROW_RETURN_NOT_OK(store->ReplaceHistory({}, *start.tag));
    }
    const std::scoped_lock lock(mutex_);
    auto& place = stores_[table.path][std::string(branch)];
    if (place && place->CheckHasSchema(0).ok())
      return Error(ErrorKind::kBranchExists, "branch {} exists", branch);
    place = store;
    return Status::OK();
  }

  Status DropBranch(const TableDirectory& table, std::string_view branch) const override {
    const std::scoped_lock lock(mutex_);
    stores_[table.path].erase(std::string(branch));
    return Status::OK();
  }

  Status RenameBranch(const TableDirectory& table, std::string_view branch,
                      std::string_view new_name) const override {
    const std::scoped_lock lock(mutex_);
    auto& stores = stores_[table.path];
    stores[std::string(new_name)] = std::exchange(stores[std::string(branch)], nullptr);
    stores.erase(std::string(branch));
    return Status::OK();
  }

 private:
  mutable std::mutex mutex_;
  /// By the path of the table, then by branch.
  mutable std::map<std::string, std::map<std::string, std::shared_ptr<MemoryStore>>> stores_;
};

}  // namespace

std::shared_ptr<const TableCatalog> NewMemoryCatalog() { return std::make_shared<MemoryCatalog>(); }

}  // namespace headrace::testing
