#include "catalog/jdbc/jdbc_catalog.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "catalog/filesystem/schema_directory.h"
#include "catalog/filesystem/table_directories.h"
#include "catalog/jdbc/catalog_rows.h"
#include "catalog/jdbc/lock_table.h"
#include "catalog/names.h"
#include "catalog/registered/lock_options.h"
#include "catalog/registered/registered_table.h"

namespace headrace {
namespace {

// What a catalog shares with the tables that it has handed out, which may outlive it.
struct JdbcServer {
  std::shared_ptr<const SqlDatabase> database;
  CatalogRows rows;
  LockOptions lock_options;
};

// What Java copies to the database: a table's options, and its keys as if they were options.
Options PropertiesOf(const Schema& schema) {
  Options properties = schema.options;
  std::vector<std::string> bucket_keys = schema.primary_keys;
  std::erase_if(bucket_keys, [&](const std::string& key) {
    return std::ranges::count(schema.partition_keys, key) > 0;
  });
  if (!bucket_keys.empty()) properties.try_emplace("bucket-key", JoinText(bucket_keys, ","));
  if (!schema.primary_keys.empty()) properties["primary-key"] = JoinText(schema.primary_keys, ",");
  if (!schema.partition_keys.empty())
    properties["partition"] = JoinText(schema.partition_keys, ",");
  return properties;
}

class JdbcEntry final : public TableEntry {
 public:
  JdbcEntry(JdbcServer server, const Identifier& name, TableDirectory directory)
      : server_(std::move(server)),
        name_{name.database, name.table},
        directory_(std::move(directory)) {}

  const Identifier& identifier() const override { return name_; }

  Result<std::unique_ptr<HeldLock>> Lock(std::string_view branch) const override {
    if (!server_.lock_options.is_enabled) return nullptr;
    std::string id = Format("{}.{}.{}", server_.rows.key(), name_.database, name_.table);
    if (branch != kMainBranch) id += Format("$branch_{}", branch);
    return AcquireRowLock(server_.database, id, server_.lock_options,
                          [&](const IsStillHeld& is_still_held) {
                            return DeleteDraftsOfHolder(directory_, branch, is_still_held);
                          });
  }

  Result<bool> IsRegistered() const override { return server_.rows.HasTable(name_); }

  // Catalogs may share a warehouse, and an empty table of another looks like a creation that died.
  Status ProposeSchema(const TableDirectory& table, const TableSchema& schema) const override {
    if (schema.id != 0) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto ids, SchemaDirectory(table.storage(), table.path).Ids());
    ARROW_ASSIGN_OR_RAISE(const bool is_anothers,
                          ids.empty() ? false : server_.rows.HasNamesakeElsewhere(name_));
    if (!is_anothers) return Status::OK();
    return Error(ErrorKind::kInvalidState, "{} holds a table of another 'catalog-key'", table.path);
  }

  Status Register(const TableDirectory& table, const TableSchema& schema) const override {
    ARROW_RETURN_NOT_OK(server_.rows.AddTable(name_));
    return NoteSchema(table, schema);
  }

  // Nothing reads the copy, so a failure to make it does not fail the change that is stored.
  Status NoteSchema(const TableDirectory& /*table*/, const TableSchema& schema) const override {
    ARROW_WARN_NOT_OK(server_.rows.CopyTableProperties(name_, PropertiesOf(schema)),
                      "Headrace could not copy a table's options to the catalog");
    return Status::OK();
  }

 private:
  JdbcServer server_;
  Identifier name_;
  TableDirectory directory_;
};

Result<std::optional<TableSchema>> LatestSchemaIn(const TableDirectory& table) {
  const SchemaDirectory schemas(table.storage(), table.path);
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> id, schemas.LatestId());
  if (!id) return std::nullopt;
  return schemas.Read(*id);
}

class JdbcCatalog final : public CatalogBackend {
 public:
  JdbcCatalog(JdbcServer server, std::string warehouse, Options storage_options)
      : server_(std::move(server)),
        warehouse_(std::move(warehouse)),
        storage_options_(std::move(storage_options)) {}

  const std::string& warehouse() const override { return warehouse_; }

  Status CreateDatabase(std::string_view name, const Options& properties) const override {
    ARROW_RETURN_NOT_OK(CheckDatabaseName(name));
    Options stored = properties;
    if (stored.try_emplace("location", PathOf(name)).first->second != PathOf(name)) {
      return Error(ErrorKind::kUnsupported,
                   "the database property 'location' is not supported, since a JDBC catalog keeps "
                   "the tables in {}",
                   PathOf(name));
    }
    return rows().AddDatabase(name, std::move(stored));
  }

  Result<Options> DatabaseProperties(std::string_view name) const override {
    ARROW_RETURN_NOT_OK(CheckHasDatabase(name));
    ARROW_ASSIGN_OR_RAISE(Options properties, rows().DatabaseProperties(name));
    properties.try_emplace("location", PathOf(name));
    return properties;
  }

  Result<std::vector<std::string>> ListDatabases() const override { return rows().Databases(); }

  Status DropDatabase(std::string_view name, bool cascade) const override {
    ARROW_ASSIGN_OR_RAISE(const auto tables, ListTables(name));
    ARROW_ASSIGN_OR_RAISE(const auto views, rows().Views(name));
    if (!cascade && !(tables.empty() && views.empty())) {
      return Error(
          ErrorKind::kDatabaseNotEmpty, "the database {} holds the {}", Quote(name),
          tables.empty() ? "view " + Quote(views.front()) : "table " + Quote(tables.front()));
    }
    for (const std::string& table : tables)
      ARROW_RETURN_NOT_OK(DropTable({std::string(name), table}));
    return rows().RemoveDatabase(name);
  }

  Result<TableHome> FindTable(const Identifier& identifier) const override {
    ARROW_RETURN_NOT_OK(CheckTableName(identifier));
    ARROW_RETURN_NOT_OK(CheckHasTable(identifier));
    return HomeOf(identifier);
  }

  Result<TableHome> PlaceNewTable(const Identifier& identifier) const override {
    ARROW_RETURN_NOT_OK(CheckTableName(identifier));
    ARROW_RETURN_NOT_OK(CheckHasDatabase(identifier.database));
    ARROW_RETURN_NOT_OK(rows().CheckCanHaveTable(identifier));
    return HomeOf(identifier);
  }

  Result<std::vector<std::string>> ListTables(std::string_view database) const override {
    ARROW_RETURN_NOT_OK(CheckHasDatabase(database));
    return rows().Tables(database);
  }

  Status DropTable(const Identifier& identifier) const override {
    ARROW_ASSIGN_OR_RAISE(const TableHome home, FindTable(identifier));
    const TableDirectory& table = home.directory;
    ARROW_ASSIGN_OR_RAISE(const auto lock, Lock(identifier));
    ARROW_RETURN_NOT_OK(CheckHasTable(identifier));
    ARROW_RETURN_NOT_OK(CheckCanBeGivenUp(table.storage(), table.path, {table.path}));
    ARROW_RETURN_NOT_OK(rows().RemoveTable(identifier));
    return Annotate(DeleteCheckedDirectory(table.storage(), table.path),
                    "the table is dropped, but some of its files are left");
  }

  Status RenameTable(const Identifier& source, const Identifier& target) const override {
    ARROW_ASSIGN_OR_RAISE(const TableHome from, FindTable(source));
    ARROW_ASSIGN_OR_RAISE(const TableHome to, PlaceNewTable(target));
    ARROW_RETURN_NOT_OK(CheckIsFree(target, to.directory));
    // In Java's order, so that two renames cannot wait for each other.
    const bool is_source_first =
        std::tie(source.database, source.table) < std::tie(target.database, target.table);
    ARROW_ASSIGN_OR_RAISE(const HeldLocks locks,
                          LockBoth([&] { return Lock(is_source_first ? source : target); },
                                   [&] { return Lock(is_source_first ? target : source); }));
    ARROW_RETURN_NOT_OK(CheckHasTable(source));
    ARROW_RETURN_NOT_OK(CheckIsFree(target, to.directory));
    ARROW_RETURN_NOT_OK(CheckCanMove(from.directory));
    return Move(source, from.directory, target, to.directory);
  }

 private:
  const CatalogRows& rows() const { return server_.rows; }

  // Java has no use for a database's property 'location' either.
  std::string PathOf(std::string_view database) const {
    return Format("{}/{}.db", warehouse_, database);
  }

  // Each call gets an environment of its own, so a catalog also works in a forked child.
  Result<TableHome> HomeOf(const Identifier& name) const {
    ARROW_ASSIGN_OR_RAISE(
        Location location,
        server_.lock_options.Locate(PathOf(name.database) + "/" + name.table, storage_options_));
    auto entry = std::make_shared<JdbcEntry>(server_, name, TableDirectory{location});
    return RegisteredHome(std::move(location), std::move(entry));
  }

  Result<std::unique_ptr<HeldLock>> Lock(const Identifier& name) const {
    ARROW_ASSIGN_OR_RAISE(TableHome home, HomeOf(name));
    return JdbcEntry(server_, name, std::move(home.directory)).Lock(kMainBranch);
  }

  Status CheckHasDatabase(std::string_view name) const {
    ARROW_RETURN_NOT_OK(CheckDatabaseName(name));
    ARROW_ASSIGN_OR_RAISE(const bool exists, rows().HasDatabase(name));
    if (exists) return Status::OK();
    return Error(ErrorKind::kDatabaseNotFound, "there is no database {} in the catalog {}",
                 Quote(name), Quote(rows().key()));
  }

  Status CheckHasTable(const Identifier& name) const {
    ARROW_ASSIGN_OR_RAISE(const bool exists, rows().HasTable(name));
    if (exists) return Status::OK();
    return Error(ErrorKind::kTableNotFound, "there is no table {}.{} in the catalog {}",
                 name.database, name.table, Quote(rows().key()));
  }

  Status CheckIsFree(const Identifier& name, const TableDirectory& directory) const {
    ARROW_ASSIGN_OR_RAISE(const bool has_row, rows().HasTable(name));
    ARROW_ASSIGN_OR_RAISE(const auto schema, LatestSchemaIn(directory));
    if (!has_row && !schema) return Status::OK();
    return Error(ErrorKind::kTableExists, "there is a table at {} already{}", directory.path,
                 has_row ? "" : ", which the catalog does not know");
  }

  // The table has both names while it moves, so after a crash one of them leads to its files.
  Status Move(const Identifier& source, const TableDirectory& from, const Identifier& target,
              const TableDirectory& to) const {
    ARROW_ASSIGN_OR_RAISE(const std::optional<TableSchema> schema, LatestSchemaIn(from));
    if (!schema) return Error(ErrorKind::kTableNotFound, "there is no table at {}", from.path);
    ARROW_RETURN_NOT_OK(to.storage().PrepareDirectory(ParentOf(to.path)));
    ARROW_RETURN_NOT_OK(JdbcEntry(server_, target, to).Register(to, *schema));
    const Status moved = from.storage().MoveDirectory(from.path, to.path);
    if (moved.ok()) return rows().RemoveTable(source);
    // A move that has failed may still have taken effect.
    const Result<std::optional<TableSchema>> arrived = LatestSchemaIn(to);
    return arrived.ok() && !*arrived ? moved & rows().RemoveTable(target) : moved;
  }

  JdbcServer server_;
  std::string warehouse_;
  Options storage_options_;
};

Result<int32_t> TakeLockIdLength(Options& options) {
  constexpr int32_t kShortest = 64;  // It has to hold the ids of our receipts too.
  const auto option = options.extract("lock-key-max-length");
  const int32_t length = option ? ParseNumber<int32_t>(option.mapped()).value_or(0) : 255;
  if (length >= kShortest) return length;
  return Error(ErrorKind::kInvalidArgument,
               "the catalog option 'lock-key-max-length' must be a whole number, at least {}",
               kShortest);
}

}  // namespace

Result<std::shared_ptr<const CatalogBackend>> OpenJdbcCatalog(Options options) {
  ARROW_ASSIGN_OR_RAISE(const LockOptions lock_options, LockOptions::TakeFrom(options, "jdbc"));
  ARROW_ASSIGN_OR_RAISE(const int32_t lock_id_length, TakeLockIdLength(options));
  ARROW_ASSIGN_OR_RAISE(const bool copies_properties,
                        TakeCatalogFlag(options, "sync-all-properties", true));
  ARROW_ASSIGN_OR_RAISE(const std::string location, TakeRequiredOption(options, "warehouse"));
  ARROW_ASSIGN_OR_RAISE(std::string warehouse, ResolvePath(location));
  ARROW_ASSIGN_OR_RAISE(JdbcUrl url, JdbcUrl::TakeFrom(options));
  const auto key = options.extract("catalog-key");
  ARROW_RETURN_NOT_OK(CheckAreStorageOptions(options));

  ARROW_ASSIGN_OR_RAISE(auto database, SqlDatabase::Open(std::move(url)));
  ARROW_ASSIGN_OR_RAISE(CatalogRows rows, CatalogRows::Open(database, key ? key.mapped() : "jdbc",
                                                            copies_properties));
  if (lock_options.is_enabled) ARROW_RETURN_NOT_OK(CreateLockTable(*database, lock_id_length));
  return std::make_shared<const JdbcCatalog>(
      JdbcServer{std::move(database), std::move(rows), lock_options}, std::move(warehouse),
      std::move(options));
}

}  // namespace headrace
