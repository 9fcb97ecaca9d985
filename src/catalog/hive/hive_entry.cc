#include "catalog/hive/hive_entry.h"

#include <atomic>
#include <optional>

#include "base/error.h"
#include "catalog/filesystem/file_store.h"
#include "catalog/hive/objects.h"
#include "catalog/hive/partitions.h"
#include "catalog/hive/table_lock.h"

namespace headrace::hive {
namespace {

class HiveEntry final : public TableEntry {
 public:
  HiveEntry(std::shared_ptr<const Session> session, Identifier name, std::string path)
      : session_(std::move(session)), name_(std::move(name)), path_(std::move(path)) {}

  const Identifier& identifier() const override { return name_; }

  Result<std::unique_ptr<HeldLock>> Lock(std::string_view branch) const override {
    return session_->Lock(name_, branch);
  }

  Result<bool> IsRegistered() const override {
    ARROW_ASSIGN_OR_RAISE(const std::optional<thrift::Value> object, FindObject());
    return object.has_value();
  }

  // The metastore refuses some changes that Paimon allows, and a stored schema cannot safely be
  // taken back. So the metastore is changed first.
  Status ProposeSchema(const TableDirectory& table, const TableSchema& schema) const override {
    if (schema.id == 0) return CheckFirstSchema(schema, path_);
    ARROW_ASSIGN_OR_RAISE(const TableSchema latest,
                          FileStore(table, table.path).ReadSchema(schema.id - 1));
    return Mirror(schema, latest);
  }

  Status Register(const TableDirectory& /*table*/, const TableSchema& schema) const override {
    ARROW_ASSIGN_OR_RAISE(const Dialect dialect, FindDialect());
    Status created = metastore().CreateTable(NewTable(name_, path_, schema, dialect, options()));
    if (created.ok()) return created;
    const Result<std::optional<thrift::Value>> found = metastore().FindTable(name_);
    if (!found.ok() || !*found) return created;
    return IsThisTable(**found) ? Status::OK() : NameIsTaken(name_, **found);
  }

  Status NoteSchema(const TableDirectory& /*table*/, const TableSchema& /*schema*/) const override {
    return Status::OK();
  }

  Status RetractSchema(const TableSchema& retracted, const TableSchema& latest) const override {
    return Mirror(latest, retracted);
  }

  Status AfterPublish(const TableDirectory& table, std::string_view branch,
                      const SnapshotFile& published) const override {
    return Sync(table, branch, published, SnapshotEvent::kPublished);
  }

  Status AfterWithdraw(const TableDirectory& table, std::string_view branch,
                       const SnapshotFile& withdrawn) const override {
    return Sync(table, branch, withdrawn, SnapshotEvent::kWithdrawn);
  }

 private:
  const HiveOptions& options() const { return session_->options; }
  const Metastore& metastore() const { return session_->metastore; }

  bool IsThisTable(const thrift::Value& object) const {
    return IsPaimonTable(object) && PathOfTable(object).ValueOr("") == path_;
  }

  Result<std::optional<thrift::Value>> FindObject() const {
    ARROW_ASSIGN_OR_RAISE(std::optional<thrift::Value> object, metastore().FindTable(name_));
    if (!object || !IsThisTable(*object)) return std::nullopt;
    may_have_partitions_ = !PartitionKeysOf(*object).empty();
    return object;
  }

  Result<thrift::Value> GetObject() const {
    ARROW_ASSIGN_OR_RAISE(std::optional<thrift::Value> object, FindObject());
    if (object) return *std::move(object);
    return Error(ErrorKind::kTableNotFound, "the Hive metastore no longer has the table {}.{}",
                 name_.database, name_.table);
  }

  Result<Dialect> FindDialect() const {
    ARROW_ASSIGN_OR_RAISE(const thrift::Value database, metastore().GetDatabase(name_.database));
    return DialectOfDatabase(database);
  }

  // After a lost reply, the next round reads what has become of the change.
  Status Mirror(const Schema& schema, const Schema& replaced) const {
    constexpr int kMostRounds = 3;
    ARROW_ASSIGN_OR_RAISE(const Dialect dialect, FindDialect());
    for (int round = 1;; ++round) {
      ARROW_ASSIGN_OR_RAISE(thrift::Value object, GetObject());
      ARROW_ASSIGN_OR_RAISE(
          const std::optional<thrift::Value> changed,
          TableWithSchema(std::move(object), schema, replaced, dialect, options()));
      if (!changed) return Status::OK();
      const Status altered = metastore().AlterTable(name_, *changed, options().alter_context);
      if (altered.ok()) return Status::OK();
      if (KindOf(altered) != ErrorKind::kCommitUnknown || round == kMostRounds)
        return MakeError(ErrorKind::kStorage, altered.message());
    }
  }

  Status Sync(const TableDirectory& table, std::string_view branch, const SnapshotFile& snapshot,
              SnapshotEvent event) const {
    if (!may_have_partitions_) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const thrift::Value object, GetObject());
    if (PartitionKeysOf(object).empty()) return Status::OK();
    return Annotate(SyncPartitions(metastore(), object, table, branch, snapshot, event),
                    Format("the partitions of {}.{} are out of date", name_.database, name_.table));
  }

  std::shared_ptr<const Session> session_;
  Identifier name_;
  std::string path_;
  // As of the last look, which each commit takes. It spares most tables another call after that.
  mutable std::atomic<bool> may_have_partitions_ = true;
};

}  // namespace

Result<std::unique_ptr<HeldLock>> Session::Lock(const Identifier& name,
                                                std::string_view branch) const {
  if (!options.lock.is_enabled) return nullptr;
  Identifier locked = name;
  if (branch != kMainBranch) locked.table += Format("$branch_{}", branch);
  const auto delete_drafts = [this, name,
                              branch = std::string(branch)](const IsStillHeld& is_still_held) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<thrift::Value> object, metastore.FindTable(name));
    if (!object || !IsPaimonTable(*object)) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::string path, PathOfTable(*object));
    ARROW_ASSIGN_OR_RAISE(Location location, options.lock.Locate(path, options.storage));
    return DeleteDraftsOfHolder({std::move(location)}, branch, is_still_held);
  };
  return LockTable(metastore, locked, options.lock, options.lock_expiry_millis, delete_drafts);
}

std::shared_ptr<const TableEntry> EntryOf(std::shared_ptr<const Session> session, Identifier name,
                                          std::string path) {
  return std::make_shared<HiveEntry>(std::move(session), std::move(name), std::move(path));
}

Status NameIsTaken(const Identifier& name, const thrift::Value& by_table) {
  return Error(ErrorKind::kTableExists, "the Hive metastore has a table {}.{} already{}",
               name.database, name.table, IsPaimonTable(by_table) ? "" : ", which is not Paimon's");
}

}  // namespace headrace::hive
