#include "ingest/destination.h"

#include <filesystem>
#include <utility>

#include "api/table_access.h"
#include "base/error.h"
#include "base/ids.h"
#include "base/log.h"
#include "base/text.h"
#include "catalog/catalog_backend.h"
#include "catalog/filesystem/file_store.h"
#include "catalog/names.h"
#include "ingest/new_columns.h"
#include "operations/create_table.h"

namespace headrace {
namespace {

// Some options are allowed only in a table that a catalog knows by name.
class NamedFileStores final : public FileStores {
 public:
  explicit NamedFileStores(Identifier name) : name_(std::move(name)) {}

  std::optional<Identifier> NameInCatalog() const override { return name_; }

 private:
  Identifier name_;
};

// A draft makes no file until rows are written to it, so it can be checked where nothing is.
Result<TableHome> UnusedHome(const Identifier& name) {
  ARROW_ASSIGN_OR_RAISE(
      TableHome home, HomeAt((std::filesystem::temp_directory_path() / RandomUuid()).string(), {}));
  home.catalog = std::make_shared<NamedFileStores>(name);
  return home;
}

}  // namespace

Result<Table> LoadDestination::Open() const {
  if (!options_->catalog) return Table::Open(location_, options_->storage_options);
  if (!options_->storage_options.empty()) {
    return Error(ErrorKind::kInvalidArgument,
                 "with a catalog, storage options such as {} go among the catalog's options",
                 Quote(options_->storage_options.begin()->first));
  }
  ARROW_ASSIGN_OR_RAISE(const Identifier identifier, ParseIdentifier(location_));
  return options_->catalog->GetTable(identifier);
}

bool LoadDestination::IsMissing(const Result<Table>& found) {
  return !found.ok() && (KindOf(found.status()) == ErrorKind::kTableNotFound ||
                         KindOf(found.status()) == ErrorKind::kDatabaseNotFound);
}

Result<Table> LoadDestination::Reopen(const Table& before) const {
  ARROW_ASSIGN_OR_RAISE(Table table, Open());
  const auto id_of = [](const Table& handle) {
    return TableAccess::ContextOf(handle)->catalog->IdInCatalog();
  };
  if (table.path() == before.path() && id_of(table) == id_of(before)) return table;
  return Error(ErrorKind::kCommitConflict, "the table {} was replaced by another during the load",
               location_);
}

Result<Table> LoadDestination::Draft(Schema schema) const {
  TableHome home;
  if (const auto& catalog = options_->catalog) {
    schema.options.merge(Options(TableAccess::TableOverridesOf(*catalog)));
    schema.options.merge(Options(TableAccess::TableDefaultsOf(*catalog)));
    ARROW_ASSIGN_OR_RAISE(home, PlaceInCatalog(*catalog, schema));
  } else {
    ARROW_ASSIGN_OR_RAISE(home, HomeAt(location_, options_->storage_options));
    if (ParseIdentifier(location_).ok()) {
      Warn(*options_, Format("{} is taken for a new directory, since no `catalog` is given",
                             Quote(location_)));
    }
  }
  return TableAccess::Wrap(DraftTable(std::move(home), std::move(schema)));
}

bool LoadDestination::CanDraftWithoutTrace() const {
  if (!options_->catalog) return true;
  const CatalogBackend& backend = TableAccess::BackendOf(*options_->catalog);
  const Result<Identifier> identifier = ParseIdentifier(location_);
  return !backend.creates_tables_on_server() && identifier.ok() &&
         backend.DatabaseProperties(identifier->database).ok();
}

Result<TableHome> LoadDestination::PlaceInCatalog(const Catalog& catalog,
                                                  const Schema& schema) const {
  ARROW_ASSIGN_OR_RAISE(const Identifier identifier, ParseIdentifier(location_));
  ARROW_RETURN_NOT_OK(CheckTableName(identifier));
  if (is_preview_) return UnusedHome(identifier);
  const CatalogBackend& backend = TableAccess::BackendOf(catalog);
  Result<TableHome> home = backend.PlaceNewTable(identifier);
  if (home.ok() || KindOf(home.status()) != ErrorKind::kDatabaseNotFound) return home;

  // The database is not dropped if the load fails, since another load may be writing into it.
  ARROW_ASSIGN_OR_RAISE(TableHome unused, UnusedHome(identifier));
  ARROW_RETURN_NOT_OK(DraftTable(std::move(unused), schema));
  const Status created = catalog.CreateDatabase(identifier.database);
  if (created.ok()) {
    Log(LogLevel::kInfo, "Created the database {}", Quote(identifier.database));
  } else if (KindOf(created) != ErrorKind::kDatabaseExists) {
    return created;
  }
  return backend.PlaceNewTable(identifier);
}

}  // namespace headrace
