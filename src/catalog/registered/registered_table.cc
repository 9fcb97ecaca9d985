#include "catalog/registered/registered_table.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "catalog/filesystem/file_store.h"
#include "io/deletion_mark.h"

namespace headrace {
namespace {

// Java commits to a branch under the branch's own lock if it has opened that by name, and under the
// table's if the option 'branch' has led it there. So a step on a branch holds both.
Result<HeldLocks> LockExistingTable(const TableEntry& entry, std::string_view branch) {
  const TakeLock of_table = [&] { return entry.Lock(kMainBranch); };
  const TakeLock of_branch = [&] { return branch == kMainBranch ? nullptr : entry.Lock(branch); };
  ARROW_ASSIGN_OR_RAISE(HeldLocks locks, LockBoth(of_table, of_branch));
  ARROW_ASSIGN_OR_RAISE(const bool is_registered, entry.IsRegistered());
  if (is_registered) return locks;
  return Error(ErrorKind::kTableNotFound,
               "the catalog no longer has the table {}.{}; it was dropped or renamed",
               entry.identifier().database, entry.identifier().table);
}

// The wait may be long, and another table take the name meanwhile. A commit sees that by its base
// and its files, and any other step by the table's first schema, which has the time of its
// creation.
Result<HeldLocks> LockSameTable(const TableEntry& entry, const TableDirectory& table,
                                std::string_view branch) {
  const FileStore files(table, table.path);
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> before, files.TimeOfFirstSchema());
  ARROW_ASSIGN_OR_RAISE(HeldLocks locks, LockExistingTable(entry, branch));
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> after, files.TimeOfFirstSchema());
  if (before == after) return locks;
  return Error(ErrorKind::kCommitConflict,
               "the table {}.{} was replaced by another during the wait for its lock",
               entry.identifier().database, entry.identifier().table);
}

class RegisteredStore final : public FileStore {
 public:
  RegisteredStore(const TableDirectory& table, std::string_view branch,
                  std::shared_ptr<const TableEntry> entry)
      : FileStore(table, table.BranchDirectory(branch)),
        branch_(branch),
        entry_(std::move(entry)) {}

  PublishResult PublishStored(const SnapshotRef& expected, const StoredSnapshot& next) override {
    PublishResult result = PublishUnderLock(expected, next);
    if (result.outcome == PublishOutcome::kPublished ||
        (result.outcome == PublishOutcome::kUnknown &&
         HasInHistory(SnapshotRef::Of(next)).ValueOr(false))) {
      ARROW_WARN_NOT_OK(
          CatchExceptions([&] { return entry_->AfterPublish(table(), branch_, next); }),
          "Headrace committed, but could not tell the catalog");
    }
    return result;
  }

  Result<bool> Withdraw(const SnapshotRef& latest) override {
    const Result<SnapshotFile> snapshot = ReadSnapshot(latest.id);
    ARROW_ASSIGN_OR_RAISE(const bool is_withdrawn, WithdrawUnderLock(latest));
    if (is_withdrawn && snapshot.ok()) {
      ARROW_WARN_NOT_OK(entry_->AfterWithdraw(table(), branch_, *snapshot),
                        "Headrace rolled back, but could not tell the catalog");
    }
    return is_withdrawn;
  }

  Result<bool> ReplaceHistory(const SnapshotRef& only, const StoredSnapshot& other) override {
    ARROW_ASSIGN_OR_RAISE(const HeldLocks locks, Lock());
    return FileStore::ReplaceHistory(only, other);
  }

  Result<bool> PublishSchema(const TableSchema& schema) override {
    if (branch_ == kMainBranch && schema.id == 0) return Create(schema);
    ARROW_ASSIGN_OR_RAISE(const HeldLocks locks, Lock());
    if (branch_ != kMainBranch) return FileStore::PublishSchema(schema);
    ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> latest_id, LatestSchemaId());
    if (latest_id >= schema.id) return false;
    const Status proposed = entry_->ProposeSchema(table(), schema);
    Result<bool> is_ours = proposed.ok() ? FileStore::PublishSchema(schema) : proposed;
    if (is_ours.ValueOr(false)) {
      ARROW_RETURN_NOT_OK(Note(schema));
    } else {
      ARROW_WARN_NOT_OK(Retract(schema), "The catalog may show a schema that the table lacks");
    }
    return is_ours;
  }

  // A fast-forward takes schemas back.
  Status DeleteSchema(int64_t id) override {
    ARROW_ASSIGN_OR_RAISE(const HeldLocks locks, Lock());
    if (branch_ != kMainBranch || id == 0) return FileStore::DeleteSchema(id);
    ARROW_ASSIGN_OR_RAISE(const TableSchema deleted, ReadSchema(id));
    ARROW_RETURN_NOT_OK(FileStore::DeleteSchema(id));
    ARROW_WARN_NOT_OK(Retract(deleted), "The catalog may show a schema that the table lacks");
    ARROW_ASSIGN_OR_RAISE(const TableSchema latest, ReadSchema(id - 1));
    return Note(latest);
  }

  Status CreateTag(std::string_view name, const TagFile& tag) override {
    ARROW_ASSIGN_OR_RAISE(const HeldLocks locks, Lock());
    return FileStore::CreateTag(name, tag);
  }

  Status ReplaceTag(std::string_view name, const TagFile& tag) override {
    ARROW_ASSIGN_OR_RAISE(const HeldLocks locks, Lock());
    return FileStore::ReplaceTag(name, tag);
  }

 private:
  Result<HeldLocks> Lock() const { return LockSameTable(*entry_, table(), branch_); }

  PublishResult PublishUnderLock(const SnapshotRef& expected, const StoredSnapshot& next) {
    const Result<HeldLocks> locks = CatchExceptions([&]() -> Result<HeldLocks> {
      ARROW_ASSIGN_OR_RAISE(HeldLocks held, LockExistingTable(*entry_, branch_));
      if (expected.id == 0) ARROW_RETURN_NOT_OK(CheckHasFilesOf(next));
      return held;
    });
    if (!locks.ok()) return {PublishOutcome::kFailed, locks.status()};
    return FileStore::PublishStored(expected, next);
  }

  Result<bool> WithdrawUnderLock(const SnapshotRef& latest) {
    ARROW_ASSIGN_OR_RAISE(const HeldLocks locks, Lock());
    return FileStore::Withdraw(latest);
  }

  Status Retract(const TableSchema& schema) const {
    ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> latest_id, LatestSchemaId());
    ARROW_ASSIGN_OR_RAISE(const TableSchema latest, ReadSchema(latest_id.value_or(0)));
    return entry_->RetractSchema(schema, latest);
  }

  // The table may have been dropped, and another created, while we waited for the lock. A first
  // snapshot has no base whose absence would show that.
  Status CheckHasFilesOf(const SnapshotFile& first) const {
    ARROW_ASSIGN_OR_RAISE(
        const std::optional<int64_t> size_bytes,
        table().storage().FileSize(table().ManifestPath(first.delta_manifest_list.name)));
    if (size_bytes) return Status::OK();
    return Error(ErrorKind::kCommitConflict,
                 "the table at {} was replaced by another during the commit", table().path);
  }

  Status Note(const TableSchema& schema) const {
    return Annotate(
        entry_->NoteSchema(table(), schema),
        Format("{} now has schema {}, but the catalog was not told", table().path, schema.id));
  }

  Result<bool> Create(const TableSchema& schema) {
    ARROW_ASSIGN_OR_RAISE(const auto lock, entry_->Lock(kMainBranch));
    ARROW_ASSIGN_OR_RAISE(const bool is_registered, entry_->IsRegistered());
    if (is_registered) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> schema_id, LatestSchemaId());
      if (schema_id) return false;
      return Error(ErrorKind::kTableExists, "the catalog has a table {}.{} already, but not at {}",
                   entry_->identifier().database, entry_->identifier().table, table().path);
    }
    ARROW_RETURN_NOT_OK(CheckHasNoMark(table().storage(), table().path));
    ARROW_RETURN_NOT_OK(entry_->ProposeSchema(table(), schema));
    ARROW_ASSIGN_OR_RAISE(const bool is_ours, FileStore::PublishSchema(schema));
    if (!is_ours) {
      ARROW_ASSIGN_OR_RAISE(const bool may_adopt, HasNothingBut(schema));
      if (!may_adopt) return RefuseTableInTheWay();
    }
    ARROW_RETURN_NOT_OK(entry_->Register(table(), schema));
    return true;
  }

  // A creation that died between its two steps is finished by the next that means the same.
  Result<bool> HasNothingBut(const Schema& schema) const {
    ARROW_ASSIGN_OR_RAISE(const std::vector<TableSchema> stored, ReadAllSchemas());
    ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> snapshot_id, LatestSnapshotId());
    ARROW_ASSIGN_OR_RAISE(const auto branches, ListBranchDirectories(table()));
    return stored.size() == 1 && static_cast<const Schema&>(stored.front()) == schema &&
           !snapshot_id && branches.empty();
  }

  // If locking is off, the table may be that of a rival who has registered it since we looked.
  Result<bool> RefuseTableInTheWay() const {
    ARROW_ASSIGN_OR_RAISE(const bool is_registered, entry_->IsRegistered());
    if (is_registered) return false;
    return Error(ErrorKind::kInvalidState,
                 "{} holds a table that the catalog does not know; move or delete that first",
                 table().path);
  }

  std::string branch_;
  std::shared_ptr<const TableEntry> entry_;
};

class RegisteredStores final : public FileStores {
 public:
  explicit RegisteredStores(std::shared_ptr<const TableEntry> entry) : entry_(std::move(entry)) {}

  std::optional<Identifier> NameInCatalog() const override { return entry_->identifier(); }

  std::shared_ptr<MetadataStore> StoreOf(const TableDirectory& table,
                                         std::string_view branch) const override {
    return std::make_shared<RegisteredStore>(table, branch, entry_);
  }

  Status CreateBranch(const TableDirectory& table, std::string_view branch,
                      const BranchStart& start) const override {
    ARROW_ASSIGN_OR_RAISE(const HeldLocks locks, LockSameTable(*entry_, table, kMainBranch));
    return FileStores::CreateBranch(table, branch, start);
  }

  Status DropBranch(const TableDirectory& table, std::string_view branch) const override {
    ARROW_ASSIGN_OR_RAISE(const HeldLocks locks, LockSameTable(*entry_, table, branch));
    return FileStores::DropBranch(table, branch);
  }

  Status RenameBranch(const TableDirectory& table, std::string_view branch,
                      std::string_view new_name) const override {
    ARROW_ASSIGN_OR_RAISE(const HeldLocks locks, LockSameTable(*entry_, table, branch));
    return FileStores::RenameBranch(table, branch, new_name);
  }

 private:
  std::shared_ptr<const TableEntry> entry_;
};

}  // namespace

Result<HeldLocks> LockBoth(const TakeLock& first, const TakeLock& second) {
  constexpr int kMaxAttempts = 3;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    HeldLocks locks;
    ARROW_ASSIGN_OR_RAISE(locks.first, first());
    ARROW_ASSIGN_OR_RAISE(locks.second, second());
    if (!locks.first || !locks.second || !locks.first->IsRunningOut()) return locks;
  }
  return Error(ErrorKind::kStorage,
               "one of the catalog's locks kept running out during the wait for another; raise "
               "'lock-acquire-timeout'");
}

TableHome RegisteredHome(Location location, std::shared_ptr<const TableEntry> entry) {
  return {{std::move(location)}, std::make_shared<RegisteredStores>(std::move(entry))};
}

}  // namespace headrace
