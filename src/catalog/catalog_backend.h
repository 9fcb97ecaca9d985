// A catalog turns names into tables. For each table it gives a TableHome: the directory of its
// files, and the stores that hold the history of its branches. Everything else about a table is the
// same in every catalog, so a new kind of catalog is one CatalogBackend and one MetadataStore.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/identifier.h"
#include "headrace/options.h"
#include "metadata/metadata_store.h"

namespace headrace {

/// One kind of catalog. The public Catalog states the contracts. Thread-safe.
class CatalogBackend {
 public:
  virtual ~CatalogBackend() = default;

  virtual const std::string& warehouse() const = 0;

  virtual Status CreateDatabase(std::string_view name, const Options& properties) const = 0;
  /// Fails with kDatabaseNotFound if there is no database of that name.
  virtual Result<Options> DatabaseProperties(std::string_view name) const = 0;
  virtual Result<std::vector<std::string>> ListDatabases() const = 0;
  virtual Status DropDatabase(std::string_view name, bool cascade) const = 0;

  /// Fails with kTableNotFound if there is no table of that name.
  virtual Result<TableHome> FindTable(const Identifier& identifier) const = 0;
  /// Where a new table of that name goes. The table exists once its store has a schema.
  virtual Result<TableHome> PlaceNewTable(const Identifier& identifier) const = 0;
  /// Whether a new table must be created before any of its files can be written.
  virtual bool creates_tables_on_server() const { return false; }
  virtual Result<std::vector<std::string>> ListTables(std::string_view database) const = 0;
  virtual Status DropTable(const Identifier& identifier) const = 0;
  virtual Status RenameTable(const Identifier& source, const Identifier& target) const = 0;
};

struct OpenedCatalog {
  std::shared_ptr<const CatalogBackend> backend;
  Options table_overrides;  ///< For every table that the catalog hands out.
  Options table_defaults;   ///< What a new table gets unless it is given others.
};

/// Opens the catalog that the options of Catalog::Open describe.
Result<OpenedCatalog> OpenCatalog(Options options);

/// A kind of catalog takes its own options out of those that it is given, and checks the rest.
Result<std::string> TakeRequiredOption(Options& options, const std::string& key);
Result<bool> TakeCatalogFlag(Options& options, const std::string& key, bool unless_given);
/// The options whose keys start with `prefix`, without that.
Options OptionsUnder(const Options& options, std::string_view prefix);
Status CheckAreStorageOptions(const Options& options);

/// The home of a table that a user names by its path or URI, rather than through a catalog.
Result<TableHome> HomeAt(std::string_view location, const Options& storage_options);

}  // namespace headrace
