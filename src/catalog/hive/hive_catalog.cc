#include "catalog/hive/hive_catalog.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "catalog/filesystem/table_directories.h"
#include "catalog/hive/fields.h"
#include "catalog/hive/hive_entry.h"
#include "catalog/hive/objects.h"
#include "catalog/names.h"

namespace headrace::hive {
namespace {

// The metastore ignores case, but its locks may not. So every name is in lower case from here on.
Result<std::string> HiveDatabaseName(std::string_view name) {
  ARROW_RETURN_NOT_OK(CheckDatabaseName(name));
  if (!name.starts_with('@')) return AsciiLower(name);
  return Error(ErrorKind::kInvalidArgument,
               "{} cannot be the name of a database, as Hive takes it for one of its catalogs",
               Quote(name));
}

Result<Identifier> HiveTableName(const Identifier& identifier) {
  ARROW_RETURN_NOT_OK(CheckTableName(identifier));
  ARROW_ASSIGN_OR_RAISE(std::string database, HiveDatabaseName(identifier.database));
  return Identifier{std::move(database), AsciiLower(identifier.table)};
}

// What every version of Hive takes. The metastore's own refusal would come after a first file.
Status CheckNewName(std::string_view name) {
  const auto is_plain = [](char c) { return (c >= 'a' && c <= 'z') || IsDigit(c) || c == '_'; };
  if (name.size() <= 128 && std::ranges::all_of(name, is_plain)) return Status::OK();
  return Error(ErrorKind::kInvalidArgument,
               "{} cannot be a name in Hive, which takes up to 128 letters, digits and underscores",
               Quote(name));
}

// Settles a change whose reply was lost, if `is_done` can see that it has been made.
Status ResolveByLooking(Status outcome, const std::function<Result<bool>()>& is_done) {
  if (outcome.ok() || KindOf(outcome) != ErrorKind::kCommitUnknown) return outcome;
  return is_done().ValueOr(false) ? Status::OK() : outcome;
}

Result<bool> HasSchemas(const TableDirectory& directory) {
  ARROW_ASSIGN_OR_RAISE(const auto names, directory.storage().List(directory.path + "/schema"));
  return !names.empty();
}

class HiveCatalog final : public CatalogBackend {
 public:
  explicit HiveCatalog(HiveOptions options)
      : session_(std::make_shared<const Session>(std::move(options))) {}

  const std::string& warehouse() const override { return options().warehouse; }

  Status CreateDatabase(std::string_view given, const Options& properties) const override {
    ARROW_ASSIGN_OR_RAISE(const std::string name, HiveDatabaseName(given));
    ARROW_ASSIGN_OR_RAISE(const bool exists, HasDatabase(name));
    if (exists)
      return Error(ErrorKind::kDatabaseExists, "the database {} exists already", Quote(name));
    ARROW_RETURN_NOT_OK(CheckNewName(name));
    ARROW_ASSIGN_OR_RAISE(const thrift::Value database, NewDatabase(name, properties, options()));
    return ResolveByLooking(metastore().CreateDatabase(database),
                            [&] { return HasDatabase(name); });
  }

  Result<Options> DatabaseProperties(std::string_view given) const override {
    ARROW_ASSIGN_OR_RAISE(const std::string name, HiveDatabaseName(given));
    return metastore().GetDatabase(name).Map(PropertiesOfDatabase);
  }

  Result<std::vector<std::string>> ListDatabases() const override {
    ARROW_ASSIGN_OR_RAISE(std::vector<std::string> names, metastore().DatabaseNames());
    std::ranges::sort(names);
    return names;
  }

  Status DropDatabase(std::string_view given, bool cascade) const override {
    ARROW_ASSIGN_OR_RAISE(const std::string name, HiveDatabaseName(given));
    ARROW_ASSIGN_OR_RAISE(const thrift::Value database, metastore().GetDatabase(name));
    ARROW_ASSIGN_OR_RAISE(const TableNames tables, TablesOf(name));
    if (!tables.others.empty()) {
      return Error(ErrorKind::kDatabaseNotEmpty,
                   "the database {} holds the table {}, which is not Paimon's", Quote(name),
                   Quote(tables.others.front()));
    }
    if (!tables.paimon.empty() && !cascade) {
      return Error(ErrorKind::kDatabaseNotEmpty, "the database {} holds the table {}", Quote(name),
                   Quote(tables.paimon.front()));
    }
    ARROW_ASSIGN_OR_RAISE(const TableDirectory directory, DirectoryAt(PathOfDatabase(database)));
    for (const std::string& table : tables.paimon) ARROW_RETURN_NOT_OK(DropTable({name, table}));
    ARROW_RETURN_NOT_OK(ResolveByLooking(
        metastore().DropDatabase(name), [&] { return HasDatabase(name).Map(std::logical_not()); }));
    // External tables leave their files, and the location may be shared with anything else.
    ARROW_ASSIGN_OR_RAISE(const auto left, directory.storage().List(directory.path));
    return left.empty() ? directory.storage().DeleteTree(directory.path) : Status::OK();
  }

  Result<TableHome> FindTable(const Identifier& identifier) const override {
    ARROW_ASSIGN_OR_RAISE(const Identifier name, HiveTableName(identifier));
    ARROW_ASSIGN_OR_RAISE(const thrift::Value object, GetPaimonTable(name));
    return HomeOf(name, PathOfTable(object));
  }

  Result<TableHome> PlaceNewTable(const Identifier& identifier) const override {
    ARROW_ASSIGN_OR_RAISE(const Identifier name, HiveTableName(identifier));
    ARROW_ASSIGN_OR_RAISE(const thrift::Value database, metastore().GetDatabase(name.database));
    ARROW_ASSIGN_OR_RAISE(const std::optional<thrift::Value> taken, metastore().FindTable(name));
    if (taken && !IsPaimonTable(*taken)) return NameIsTaken(name, *taken);
    if (taken) return HomeOf(name, PathOfTable(*taken));
    ARROW_RETURN_NOT_OK(CheckNewName(name.table));
    ARROW_ASSIGN_OR_RAISE(const std::string database_path, PathOfDatabase(database));
    ARROW_ASSIGN_OR_RAISE(TableHome home, HomeOf(name, database_path + "/" + name.table));
    ARROW_RETURN_NOT_OK(CheckIsNoOtherTable(name, home.directory));
    return home;
  }

  Result<std::vector<std::string>> ListTables(std::string_view given) const override {
    ARROW_ASSIGN_OR_RAISE(const std::string database, HiveDatabaseName(given));
    ARROW_RETURN_NOT_OK(metastore().GetDatabase(database));
    ARROW_ASSIGN_OR_RAISE(TableNames tables, TablesOf(database));
    std::ranges::sort(tables.paimon);
    return std::move(tables.paimon);
  }

  Status DropTable(const Identifier& identifier) const override {
    ARROW_ASSIGN_OR_RAISE(const Identifier name, HiveTableName(identifier));
    ARROW_ASSIGN_OR_RAISE(const auto lock, session_->Lock(name));
    ARROW_ASSIGN_OR_RAISE(const thrift::Value object, GetPaimonTable(name));
    const auto drop = [&](bool deletes_directory) {
      return ResolveByLooking(metastore().DropTable(name, deletes_directory),
                              [&] { return HasTable(name).Map(std::logical_not()); });
    };
    if (!OwnsFiles(object)) return drop(/*deletes_directory=*/false);
    ARROW_ASSIGN_OR_RAISE(const TableDirectory directory, DirectoryAt(PathOfTable(object)));
    const std::string& path = directory.path;
    ARROW_RETURN_NOT_OK(CheckCanBeGivenUp(directory.storage(), path, {path}));
    ARROW_RETURN_NOT_OK(drop(/*deletes_directory=*/true));
    // The metastore deletes only what it knows of and can reach.
    return DeleteTableDirectories(directory.storage(), path, {path});
  }

  Status RenameTable(const Identifier& source, const Identifier& target) const override {
    ARROW_ASSIGN_OR_RAISE(const Identifier from, HiveTableName(source));
    ARROW_ASSIGN_OR_RAISE(const Identifier to, HiveTableName(target));
    ARROW_ASSIGN_OR_RAISE(const auto lock, session_->Lock(from));
    ARROW_ASSIGN_OR_RAISE(thrift::Value object, GetPaimonTable(from));
    ARROW_RETURN_NOT_OK(metastore().GetDatabase(to.database));
    ARROW_ASSIGN_OR_RAISE(const std::optional<thrift::Value> taken, metastore().FindTable(to));
    if (taken) return NameIsTaken(to, *taken);
    ARROW_RETURN_NOT_OK(CheckNewName(to.table));
    ARROW_ASSIGN_OR_RAISE(const TableDirectory directory, DirectoryAt(PathOfTable(object)));
    ARROW_ASSIGN_OR_RAISE(const bool moves_files, FilesFollowName(object));
    if (moves_files) ARROW_RETURN_NOT_OK(CheckCanBeMoved(directory));

    object.Set(TableField::kDatabase, thrift::Value::Text(to.database));
    object.Set(TableField::kName, thrift::Value::Text(to.table));
    ARROW_RETURN_NOT_OK(
        ResolveByLooking(metastore().AlterTable(from, object, {}), [&] { return HasTable(to); }));
    // A metastore that cannot see the directory still gives the table a new location.
    ARROW_ASSIGN_OR_RAISE(const thrift::Value renamed, GetPaimonTable(to));
    ARROW_ASSIGN_OR_RAISE(const std::string new_path, PathOfTable(renamed));
    ARROW_ASSIGN_OR_RAISE(const bool has_stayed, HasSchemas(directory));
    if (!has_stayed || new_path == directory.path) return Status::OK();
    return directory.storage().MoveDirectory(directory.path, new_path);
  }

 private:
  struct TableNames {
    std::vector<std::string> paimon;
    std::vector<std::string> others;
  };

  const HiveOptions& options() const { return session_->options; }
  const Metastore& metastore() const { return session_->metastore; }

  Result<bool> HasDatabase(std::string_view name) const {
    ARROW_ASSIGN_OR_RAISE(const auto database, metastore().FindDatabase(name));
    return database.has_value();
  }

  Result<bool> HasTable(const Identifier& name) const {
    ARROW_ASSIGN_OR_RAISE(const auto table, metastore().FindTable(name));
    return table.has_value();
  }

  Result<TableNames> TablesOf(std::string_view database) const {
    TableNames names;
    ARROW_RETURN_NOT_OK(metastore().ForEachTable(database, [&](const thrift::Value& table) {
      (IsPaimonTable(table) ? names.paimon : names.others)
          .push_back(table[TableField::kName].text());
    }));
    return names;
  }

  Result<thrift::Value> GetPaimonTable(const Identifier& name) const {
    ARROW_ASSIGN_OR_RAISE(std::optional<thrift::Value> object, metastore().FindTable(name));
    if (!object) {
      return Error(ErrorKind::kTableNotFound, "there is no table {}.{} in the Hive metastore",
                   name.database, name.table);
    }
    if (IsPaimonTable(*object)) return *std::move(object);
    return Error(ErrorKind::kUnsupported, "the table {}.{} in the Hive metastore is not Paimon's",
                 name.database, name.table);
  }

  Result<TableDirectory> DirectoryAt(const Result<std::string>& path) const {
    ARROW_RETURN_NOT_OK(path);
    ARROW_ASSIGN_OR_RAISE(Location location, options().lock.Locate(*path, options().storage));
    return TableDirectory{std::move(location)};
  }

  Result<TableHome> HomeOf(const Identifier& name, const Result<std::string>& path) const {
    ARROW_ASSIGN_OR_RAISE(TableDirectory directory, DirectoryAt(path));
    return RegisteredHome(std::move(directory), EntryOf(session_, name, *path));
  }

  // On an object store the metastore would copy file by file, and could stop halfway.
  static Status CheckCanBeMoved(const TableDirectory& directory) {
    if (IsLocal(directory.path) || directory.path.starts_with("hdfs:"))
      return CheckCanMove(directory);
    return Error(ErrorKind::kUnsupported,
                 "{} cannot be renamed, since an object store cannot move a directory at once",
                 directory.path);
  }

  // A table of any kind that was renamed, even into another database, may have kept its directory.
  // A drop of the new table would then delete it.
  Status CheckIsNoOtherTable(const Identifier& name, const TableDirectory& directory) const {
    ARROW_ASSIGN_OR_RAISE(const bool is_there, directory.storage().IsDirectory(directory.path));
    if (!is_there) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> databases, metastore().DatabaseNames());
    std::string owner;
    for (const std::string& database : databases) {
      const Status status = metastore().ForEachTable(database, [&](const thrift::Value& table) {
        const std::string& table_name = table[TableField::kName].text();
        const bool is_another = database != name.database || table_name != name.table;
        if (is_another && PathOfTable(table).ValueOr("") == directory.path)
          owner = Format("{}.{}", database, table_name);
      });
      if (!status.ok() && HasDatabase(database).ValueOr(true)) return status;
    }
    if (owner.empty()) return Status::OK();
    return Error(ErrorKind::kInvalidState, "a new table {} would go to {}, where the table {} is",
                 Quote(name.table), directory.path, Quote(owner));
  }

  std::shared_ptr<const Session> session_;
};

}  // namespace
}  // namespace headrace::hive

namespace headrace {

Result<std::shared_ptr<const CatalogBackend>> OpenHiveCatalog(Options options) {
  ARROW_ASSIGN_OR_RAISE(hive::HiveOptions parsed, hive::HiveOptions::Parse(std::move(options)));
  return std::make_shared<const hive::HiveCatalog>(std::move(parsed));
}

}  // namespace headrace
