#include "catalog/filesystem/warehouse.h"

#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "catalog/filesystem/file_store.h"
#include "catalog/filesystem/schema_directory.h"
#include "catalog/filesystem/table_directories.h"
#include "catalog/names.h"
#include "io/deletion_mark.h"

namespace headrace {
namespace {

constexpr std::string_view kDatabaseSuffix = ".db";

// Finds the directories of one warehouse.
class WarehouseDirectories {
 public:
  static Result<WarehouseDirectories> At(const std::string& path, const Options& storage_options) {
    ARROW_ASSIGN_OR_RAISE(Location location, ResolveLocation(path, storage_options));
    return WarehouseDirectories(std::move(location));
  }

  Storage& storage() const { return *location_.environment.storage; }

  TableHome HomeAt(std::string path) const {
    return FileSystemHome({location_.environment, std::move(path)});
  }

  Result<std::string> DatabasePath(std::string_view name) const {
    ARROW_RETURN_NOT_OK(CheckDatabaseName(name));
    return Format("{}/{}{}", location_.path, name, kDatabaseSuffix);
  }

  Result<std::string> ExistingDatabasePath(std::string_view name) const {
    ARROW_ASSIGN_OR_RAISE(std::string path, DatabasePath(name));
    ARROW_ASSIGN_OR_RAISE(const bool exists, storage().IsDirectory(path));
    if (exists) return path;
    return Error(ErrorKind::kDatabaseNotFound, "there is no database {} in {}", Quote(name),
                 location_.path);
  }

  Result<std::string> NewTablePath(const Identifier& identifier) const {
    ARROW_RETURN_NOT_OK(CheckTableName(identifier));
    ARROW_ASSIGN_OR_RAISE(const std::string database, ExistingDatabasePath(identifier.database));
    return database + "/" + identifier.table;
  }

  Result<std::string> ExistingTablePath(const Identifier& identifier) const {
    ARROW_RETURN_NOT_OK(CheckTableName(identifier));
    ARROW_ASSIGN_OR_RAISE(const std::string database, DatabasePath(identifier.database));
    std::string path = database + "/" + identifier.table;
    ARROW_ASSIGN_OR_RAISE(const bool exists, IsTable(path));
    if (exists) return path;
    return Error(ErrorKind::kTableNotFound, "there is no table {}.{} in {}", identifier.database,
                 identifier.table, location_.path);
  }

  // A table that has lost its schemas still counts, so that it can be dropped and is not replaced.
  Result<bool> IsTable(const std::string& path) const {
    const Result<std::optional<int64_t>> schema_id = SchemaDirectory(storage(), path).LatestId();
    if (schema_id.ok()) return schema_id->has_value();
    if (KindOf(schema_id.status()) == ErrorKind::kCorruptTable) return true;
    return schema_id.status();
  }

 private:
  explicit WarehouseDirectories(Location location) : location_(std::move(location)) {}

  Location location_;
};

class Warehouse final : public CatalogBackend {
 public:
  Warehouse(std::string path, Options storage_options)
      : path_(std::move(path)), storage_options_(std::move(storage_options)) {}

  const std::string& warehouse() const override { return path_; }

  Status CreateDatabase(std::string_view name, const Options& properties) const override {
    if (!properties.empty()) {
      return Error(ErrorKind::kUnsupported,
                   "a file system catalog has nowhere to keep database properties, such as {}",
                   Quote(properties.begin()->first));
    }
    ARROW_ASSIGN_OR_RAISE(const auto warehouse, Directories());
    ARROW_ASSIGN_OR_RAISE(const std::string path, warehouse.DatabasePath(name));
    ARROW_ASSIGN_OR_RAISE(const bool created, warehouse.storage().CreateDirectory(path));
    if (created) return Status::OK();
    return Error(ErrorKind::kDatabaseExists, "the database {} exists already", Quote(name));
  }

  Result<Options> DatabaseProperties(std::string_view name) const override {
    ARROW_ASSIGN_OR_RAISE(const auto warehouse, Directories());
    ARROW_RETURN_NOT_OK(warehouse.ExistingDatabasePath(name));
    return Options();
  }

  Result<std::vector<std::string>> ListDatabases() const override {
    ARROW_ASSIGN_OR_RAISE(const auto warehouse, Directories());
    ARROW_ASSIGN_OR_RAISE(const auto names, warehouse.storage().List(path_));
    std::vector<std::string> databases;
    for (const std::string& name : names) {
      if (!name.ends_with(kDatabaseSuffix)) continue;
      ARROW_ASSIGN_OR_RAISE(const bool is_directory,
                            warehouse.storage().IsDirectory(path_ + "/" + name));
      if (is_directory) databases.push_back(name.substr(0, name.size() - kDatabaseSuffix.size()));
    }
    return databases;
  }

  Status DropDatabase(std::string_view name, bool cascade) const override {
    ARROW_ASSIGN_OR_RAISE(const auto tables, ListTables(name));
    if (!tables.empty() && !cascade) {
      return Error(ErrorKind::kDatabaseNotEmpty, "the database {} holds the table {}", Quote(name),
                   Quote(tables.front()));
    }
    ARROW_ASSIGN_OR_RAISE(const auto warehouse, Directories());
    ARROW_ASSIGN_OR_RAISE(const std::string path, warehouse.DatabasePath(name));
    std::set<std::string> table_paths;
    for (const std::string& table : tables) table_paths.insert(Format("{}/{}", path, table));
    return DeleteTableDirectories(warehouse.storage(), path, table_paths);
  }

  Result<TableHome> FindTable(const Identifier& identifier) const override {
    ARROW_ASSIGN_OR_RAISE(const auto warehouse, Directories());
    ARROW_ASSIGN_OR_RAISE(std::string path, warehouse.ExistingTablePath(identifier));
    return warehouse.HomeAt(std::move(path));
  }

  Result<TableHome> PlaceNewTable(const Identifier& identifier) const override {
    ARROW_ASSIGN_OR_RAISE(const auto warehouse, Directories());
    ARROW_ASSIGN_OR_RAISE(std::string path, warehouse.NewTablePath(identifier));
    ARROW_RETURN_NOT_OK(CheckHasNoMark(warehouse.storage(), path));
    return warehouse.HomeAt(std::move(path));
  }

  Result<std::vector<std::string>> ListTables(std::string_view database) const override {
    ARROW_ASSIGN_OR_RAISE(const auto warehouse, Directories());
    ARROW_ASSIGN_OR_RAISE(const std::string path, warehouse.ExistingDatabasePath(database));
    ARROW_ASSIGN_OR_RAISE(const auto names, warehouse.storage().List(path));
    std::vector<std::string> tables;
    for (const std::string& name : names) {
      ARROW_ASSIGN_OR_RAISE(const bool is_table, warehouse.IsTable(Format("{}/{}", path, name)));
      if (is_table) tables.push_back(name);
    }
    return tables;
  }

  Status DropTable(const Identifier& identifier) const override {
    ARROW_ASSIGN_OR_RAISE(const auto warehouse, Directories());
    ARROW_ASSIGN_OR_RAISE(const std::string path, warehouse.ExistingTablePath(identifier));
    // On an object store, a database that has no marker would go with its last table.
    ARROW_RETURN_NOT_OK(DeleteTableDirectories(warehouse.storage(), path, {path}));
    return warehouse.storage().CreateDirectory(ParentOf(path)).status();
  }

  Status RenameTable(const Identifier& source, const Identifier& target) const override {
    ARROW_ASSIGN_OR_RAISE(const auto warehouse, Directories());
    ARROW_ASSIGN_OR_RAISE(const std::string from, warehouse.ExistingTablePath(source));
    ARROW_ASSIGN_OR_RAISE(const std::string to, warehouse.NewTablePath(target));
    ARROW_ASSIGN_OR_RAISE(const bool taken, warehouse.IsTable(to));
    if (taken) return Error(ErrorKind::kTableExists, "there is a table at {} already", to);
    ARROW_RETURN_NOT_OK(CheckCanMove(warehouse.HomeAt(from).directory));
    return warehouse.storage().MoveDirectory(from, to);
  }

 private:
  // Each call gets an environment of its own, so a catalog also works in a forked child.
  Result<WarehouseDirectories> Directories() const {
    return WarehouseDirectories::At(path_, storage_options_);
  }

  std::string path_;
  Options storage_options_;
};

}  // namespace

Result<std::shared_ptr<const CatalogBackend>> OpenWarehouse(Options options) {
  const Result<std::string> location = TakeRequiredOption(options, "warehouse");
  ARROW_RETURN_NOT_OK(CheckAreStorageOptions(options) & location.status());
  ARROW_ASSIGN_OR_RAISE(std::string path, ResolvePath(*location));
  return std::make_shared<const Warehouse>(std::move(path), std::move(options));
}

}  // namespace headrace
