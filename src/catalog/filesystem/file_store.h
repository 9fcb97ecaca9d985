#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "catalog/filesystem/branch_directories.h"
#include "catalog/filesystem/changelog_directory.h"
#include "catalog/filesystem/first_commit_mark.h"
#include "catalog/filesystem/publication.h"
#include "catalog/filesystem/schema_directory.h"
#include "catalog/filesystem/snapshot_directory.h"
#include "catalog/filesystem/snapshot_removal.h"
#include "catalog/filesystem/tag_directory.h"
#include "io/environment.h"
#include "metadata/metadata_store.h"

namespace headrace {

/// A history that is kept as files in the table's own directory, and published by creating a file
/// only if it is absent. Every catalog of Paimon's has these files, so the stores of the others
/// start from this one and replace the steps that they take themselves.
class FileStore : public MetadataStore {
 public:
  FileStore(TableDirectory table, const std::string& branch_path)
      : table_(std::move(table)),
        snapshots_(table_, branch_path),
        schemas_(table_.storage(), branch_path),
        tags_(table_, branch_path),
        changelogs_(table_.storage(), branch_path) {}
  FileStore(const FileStore&) = delete;
  FileStore& operator=(const FileStore&) = delete;
  ~FileStore() override = default;

  Result<std::vector<int64_t>> SnapshotIds() const override { return snapshots_.Ids(); }
  Result<bool> HasSnapshot(int64_t id) const override { return snapshots_.Exists(id); }
  Result<StoredSnapshot> ReadStoredSnapshot(int64_t id) const override {
    return snapshots_.Read(id);
  }
  Result<std::optional<int64_t>> LatestSnapshotId() const override { return snapshots_.LatestId(); }
  Result<std::optional<SnapshotFile>> LatestSnapshot() const override {
    std::optional<SnapshotFile> hinted = snapshots_.ReadHintedLatest();
    if (hinted) return hinted;
    return MetadataStore::LatestSnapshot();
  }
  Status CheckHistory() const override { return CheckAndMendHistory(snapshots_); }
  std::string NameOfSnapshot(int64_t id) const override { return snapshots_.PathOf(id); }

  Status CheckCanPublish() const override {
    return table_.storage().CheckCanPublish(snapshots_.path());
  }
  Result<std::unique_ptr<CommitScope>> BeginCommit() override {
    return FirstCommitMark::PlaceIfFirst(snapshots_);
  }
  PublishResult PublishStored(const SnapshotRef& expected, const StoredSnapshot& next) override {
    // Whoever published the schema that the snapshot names may not have synced it yet.
    if (Status synced = schemas_.Sync(); !synced.ok()) return {PublishOutcome::kFailed, synced};
    return PublishSnapshot(snapshots_, expected, next);
  }
  Status SyncSnapshots() override { return snapshots_.Sync(); }
  Status DeleteSnapshot(int64_t id) override { return DeleteExpiredSnapshot(snapshots_, id); }
  void NoteEarliestSnapshot(int64_t id) override { snapshots_.HintEarliest(id); }
  Result<bool> Withdraw(const SnapshotRef& latest) override {
    return WithdrawSnapshot(snapshots_, latest, Withdrawer::kRollback);
  }
  Result<bool> ReplaceHistory(const SnapshotRef& only, const StoredSnapshot& other) override {
    return ReplaceOnlySnapshot(snapshots_, only, other);
  }

  Result<std::vector<int64_t>> ChangelogIds() const override { return changelogs_.Ids(); }
  Result<SnapshotFile> ReadChangelog(int64_t id) const override { return changelogs_.Read(id); }
  Status KeepChangelogs(std::span<const StoredSnapshot> snapshots) override {
    return changelogs_.Keep(snapshots);
  }
  Status DeleteChangelogs(std::span<const int64_t> ids) override { return changelogs_.Delete(ids); }

  Result<std::vector<int64_t>> SchemaIds() const override { return schemas_.Ids(); }
  Result<std::optional<int64_t>> LatestSchemaId() const override { return schemas_.LatestId(); }
  Result<TableSchema> ReadSchema(int64_t id) const override { return schemas_.Read(id); }
  Status CheckHasSchema(int64_t id) const override { return schemas_.CheckExists(id); }
  Result<bool> PublishSchema(const TableSchema& schema) override {
    return schemas_.Publish(schema);
  }
  Status DeleteSchema(int64_t id) override { return schemas_.Delete(id); }

  Result<std::vector<std::string>> TagNames() const override { return tags_.Names(); }
  Result<TagFile> ReadTagFile(std::string_view name) const override { return tags_.Read(name); }
  Status CreateTag(std::string_view name, const TagFile& tag) override {
    return tags_.Create(name, tag);
  }
  Status ReplaceTag(std::string_view name, const TagFile& tag) override {
    return tags_.Replace(name, tag);
  }
  Status MarkTagSuccess(std::string_view name) override { return tags_.MarkSuccess(name); }
  Status DeleteTag(std::string_view name) override { return tags_.Delete(name); }

 protected:
  const TableDirectory& table() const { return table_; }
  const SnapshotDirectory& snapshots() const { return snapshots_; }

 private:
  TableDirectory table_;  // The members below point to it.
  SnapshotDirectory snapshots_;
  SchemaDirectory schemas_;
  TagDirectory tags_;
  ChangelogDirectory changelogs_;
};

class FileStores : public TableCatalog {
 public:
  std::shared_ptr<MetadataStore> StoreOf(const TableDirectory& table,
                                         std::string_view branch) const override {
    return std::make_shared<FileStore>(table, table.BranchDirectory(branch));
  }

  Result<std::vector<std::string>> BranchesOf(const TableDirectory& table) const override {
    return ListBranchDirectories(table);
  }
  Status CreateBranch(const TableDirectory& table, std::string_view branch,
                      const BranchStart& start) const override {
    return CreateBranchDirectory(table, branch, start);
  }
  Status DropBranch(const TableDirectory& table, std::string_view branch) const override {
    return DeleteBranchDirectory(table, branch);
  }
  Status RenameBranch(const TableDirectory& table, std::string_view branch,
                      std::string_view new_name) const override {
    return RenameBranchDirectory(table, branch, new_name);
  }
};

/// The home of a table that no catalog knows more of than its directory.
inline TableHome FileSystemHome(Location location) {
  return {{std::move(location)}, std::make_shared<FileStores>()};
}

}  // namespace headrace
