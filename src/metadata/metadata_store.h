// The boundary between a table and its catalog.
//
// A table is files in a directory, and a history that says which of them count:
//
//   snapshot -> manifest lists -> manifests -> data files
//            -> index manifest -> index files
//            -> schema, by its id
//
// Every file to the right of an arrow is written once under a unique name, so writing it changes
// nothing that a reader sees. The one step that changes a table is to publish the next snapshot, or
// the next schema. Catalogs differ in how they make that step atomic, and MetadataStore hides how.
// No other code publishes, or knows where snapshots, schemas and tags are kept.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/identifier.h"
#include "io/storage.h"
#include "metadata/snapshot_file.h"
#include "metadata/stored_snapshot.h"
#include "metadata/table_directory.h"
#include "schema/table_schema.h"

namespace headrace {

/// What a store keeps in place while one commit is under way. Destroying it ends the commit.
class CommitScope {
 public:
  virtual ~CommitScope() = default;
};

/// Where one branch of one table keeps its snapshots, schemas and tags. Thread-safe.
///
/// Others commit, expire and roll back at any time, so what one call has found may be gone by the
/// next. The methods that have a body are for stores that need them; others leave them as they are.
class MetadataStore {
 public:
  virtual ~MetadataStore() = default;

  /// The ids of the snapshots that have not expired, in ascending order.
  virtual Result<std::vector<int64_t>> SnapshotIds() const = 0;
  virtual Result<bool> HasSnapshot(int64_t id) const = 0;
  /// Fails with kSnapshotNotFound if there is no snapshot of that id.
  virtual Result<StoredSnapshot> ReadStoredSnapshot(int64_t id) const = 0;
  Result<SnapshotFile> ReadSnapshot(int64_t id) const { return ReadStoredSnapshot(id); }
  /// Whether that very snapshot is there, rather than none or another of its id.
  Result<bool> HasInHistory(const SnapshotRef& snapshot) const;
  /// Nothing if the branch has no snapshot. Fails with kCorruptTable if a later one is lost.
  virtual Result<std::optional<int64_t>> LatestSnapshotId() const = 0;
  /// Reads the snapshot that LatestSnapshotId names.
  virtual Result<std::optional<SnapshotFile>> LatestSnapshot() const;
  /// Fails with kCorruptTable if any snapshot is lost, rather than expired.
  virtual Status CheckHistory() const { return LatestSnapshotId().status(); }
  /// How messages name a snapshot, such as by its path.
  virtual std::string NameOfSnapshot(int64_t id) const = 0;

  /// Refuses a store in which two racing commits could both succeed.
  virtual Status CheckCanPublish() const { return Status::OK(); }
  /// Is called before a commit writes its first manifest. The commit holds the result, which may be
  /// null, until its manifests are published or deleted.
  virtual Result<std::unique_ptr<CommitScope>> BeginCommit() { return nullptr; }
  /// Makes `next` the latest snapshot, only if `expected` still is. It never throws.
  ///
  /// With kPublished, `next` is durable and part of the history. With kAlreadyExists, another
  /// commit has won. With kFailed, nothing has changed. With kUnknown, `next` may be published now
  /// or later, so the files that it names must be kept.
  virtual PublishResult PublishStored(const SnapshotRef& expected, const StoredSnapshot& next) = 0;
  PublishResult Publish(const SnapshotRef& expected, const SnapshotFile& next);
  /// Makes the snapshots that can be seen durable, and the deletions of those that cannot.
  virtual Status SyncSnapshots() { return Status::OK(); }
  /// For an expiry. Durable when it returns, so that a crash leaves no gap among the ids. Fails
  /// with kCommitConflict rather than delete the latest snapshot, which a rollback can have made
  /// it.
  virtual Status DeleteSnapshot(int64_t id) = 0;
  /// Is told which snapshot an expiry has left as the earliest.
  virtual void NoteEarliestSnapshot(int64_t /*id*/) {}
  /// The reverse of Publish: durably deletes `latest`, only if it is the latest snapshot and there
  /// is an earlier one. Returns whether it did.
  virtual Result<bool> Withdraw(const SnapshotRef& latest) = 0;
  /// Makes `other`, of any id, the whole history, only if `only` is that now. If it returns false
  /// or fails, the history may have both.
  virtual Result<bool> ReplaceHistory(const SnapshotRef& only, const StoredSnapshot& other) = 0;
  /// Refuses a store that can neither delete a schema nor take another branch's snapshot for its
  /// whole history.
  virtual Status CheckCanStartOver() const { return Status::OK(); }

  /// The ids of the long-lived changelogs, in ascending order. Each is a copy of an expired
  /// snapshot, of which only the changes can still be read.
  virtual Result<std::vector<int64_t>> ChangelogIds() const = 0;
  /// Fails with kSnapshotNotFound if there is no changelog of that id.
  virtual Result<SnapshotFile> ReadChangelog(int64_t id) const = 0;
  /// Durably stores the snapshots as changelogs, in the place of any of the same ids.
  virtual Status KeepChangelogs(std::span<const StoredSnapshot> snapshots) = 0;
  /// Deletes them durably, in the given order.
  virtual Status DeleteChangelogs(std::span<const int64_t> ids) = 0;

  /// In ascending order.
  virtual Result<std::vector<int64_t>> SchemaIds() const = 0;
  /// Nothing if there is no such table or branch, which exists once it has a schema.
  virtual Result<std::optional<int64_t>> LatestSchemaId() const = 0;
  /// Fails with kCorruptTable if there is no schema of that id, since schemas never expire.
  virtual Result<TableSchema> ReadSchema(int64_t id) const = 0;
  /// Fails as ReadSchema does if there is no schema of that id.
  virtual Status CheckHasSchema(int64_t id) const { return ReadSchema(id).status(); }
  /// Stores `schema` durably under its id. Returns false if that id is taken.
  virtual Result<bool> PublishSchema(const TableSchema& schema) = 0;
  /// Durable when it returns. REQUIRES: it is the latest, and no snapshot or tag needs it.
  virtual Status DeleteSchema(int64_t id) = 0;

  /// The names of the tags, sorted.
  virtual Result<std::vector<std::string>> TagNames() const = 0;
  /// Fails with kTagNotFound if there is no tag of that name.
  virtual Result<TagFile> ReadTagFile(std::string_view name) const = 0;
  Result<SnapshotFile> ReadTag(std::string_view name) const { return ReadTagFile(name); }
  /// Every tag by its name, less those that are deleted meanwhile.
  Result<std::map<std::string, TagFile>> ReadAllTags() const;
  /// Durable when it returns. Fails with kTagExists if the name is taken.
  virtual Status CreateTag(std::string_view name, const TagFile& tag) = 0;
  /// The same, but takes the place of any tag of that name in one step.
  virtual Status ReplaceTag(std::string_view name, const TagFile& tag) = 0;
  /// Leaves a sign for schedulers that the tag is there, until the tag is deleted.
  virtual Status MarkTagSuccess(std::string_view /*name*/) { return Status::OK(); }
  /// Durable when it returns. Fails with kTagNotFound if there is no tag of that name.
  virtual Status DeleteTag(std::string_view name) = 0;

  /// Nothing if that schema is gone or damaged.
  Result<std::optional<int64_t>> TimeOfFirstSchema() const;
  /// Every schema that the branch has had, the oldest first.
  Result<std::vector<TableSchema>> ReadAllSchemas() const;
};

/// What a new branch starts with.
struct BranchStart {
  std::vector<TableSchema> schemas;  ///< From the first on.
  /// The branch gets this tag, and the same snapshot as its only one.
  std::optional<TagFile> tag = {};
  std::string tag_name = {};
  std::string source_branch = {};  ///< The branch that has those schemas and that tag.
};

class TableCatalog;

/// Where a table is, or is to be: the directory of its files, and the catalog that has its history.
struct TableHome {
  TableDirectory directory;
  std::shared_ptr<const TableCatalog> catalog;
  /// The time of the first schema, if that has been seen. It tells the table from any other that
  /// has had its name, where the catalog gives tables no ids.
  std::optional<int64_t> created_millis = {};
};

/// A table that a catalog's server has created, at our request or just before it at another's.
struct ServerMadeTable {
  TableHome home;
  bool is_ours = true;
};

/// What a table needs of the catalog that it came from. Thread-safe.
class TableCatalog {
 public:
  virtual ~TableCatalog() = default;

  /// The table's name, unless its path alone leads to its history. A handle that is sent to another
  /// process must find the table by this name there, or it would commit behind the catalog's back.
  virtual std::optional<Identifier> NameInCatalog() const { return std::nullopt; }
  /// What tells the table from any other that has had its name. Empty if the catalog has no ids.
  virtual std::string IdInCatalog() const { return ""; }

  /// The options that a new table gets unless it is given others.
  virtual Options DefaultTableOptions() const { return {}; }
  /// If the server chooses where a new table goes, no file can be written until the table exists.
  /// Such a catalog creates it here. Others return nothing, and their first schema creates it.
  virtual Result<std::optional<ServerMadeTable>> CreateOnServer(const Schema& /*schema*/) const {
    return std::nullopt;
  }

  /// The store of a branch, which need not exist. It does no I/O.
  virtual std::shared_ptr<MetadataStore> StoreOf(const TableDirectory& table,
                                                 std::string_view branch) const = 0;
  /// The names of the table's branches other than its main one, sorted.
  virtual Result<std::vector<std::string>> BranchesOf(const TableDirectory& table) const = 0;

  // A branch that one of these two leaves unfinished is listed, but lacks its first schema.
  /// Fails with kBranchExists if the name is taken.
  virtual Status CreateBranch(const TableDirectory& table, std::string_view branch,
                              const BranchStart& start) const = 0;
  virtual Status DropBranch(const TableDirectory& table, std::string_view branch) const = 0;
  /// REQUIRES: `new_name` is free.
  virtual Status RenameBranch(const TableDirectory& table, std::string_view branch,
                              std::string_view new_name) const = 0;
};

}  // namespace headrace
