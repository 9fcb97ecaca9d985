#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/error.h"
#include "headrace/identifier.h"
#include "headrace/schema.h"
#include "headrace/table.h"

namespace headrace {

class CatalogBackend;

/// Parses `database.table`. Either part may be in backticks, and a database with a dot must be.
Result<Identifier> ParseIdentifier(std::string_view full_name);
/// The reverse, with a branch as in "shop.orders$branch_audit".
std::string FullNameOf(const Identifier& identifier);

/// Databases and tables by name. Cheap to copy, and safe to share between threads.
///
/// In a file system catalog, a table lives in `<warehouse>/<database>.db/<table>` and may as well
/// be opened by that path. The other kinds have a part in every commit, so reach their tables only
/// through the catalog.
class Catalog {
 public:
  /// Takes `metastore`, which is `filesystem` by default, the options of that kind of catalog,
  /// storage options, and a `headrace.blob-sources` for every table that it hands out.
  /// docs/catalogs.md has the kinds.
  static Result<Catalog> Open(const Options& options);

  const std::string& warehouse() const;

  /// A file system catalog has nowhere to keep `properties`, and refuses them.
  Status CreateDatabase(std::string_view name, const Options& properties = {}) const;
  /// Fails with kDatabaseNotFound if there is no database of that name.
  Result<Options> DatabaseProperties(std::string_view name) const;
  Result<std::vector<std::string>> ListDatabases() const;
  /// Fails with kDatabaseNotEmpty if it holds tables, unless `cascade` drops them too.
  Status DropDatabase(std::string_view name, bool cascade = false) const;

  Result<Table> CreateTable(const Identifier& identifier, Schema schema) const;
  Result<Table> GetTable(const Identifier& identifier) const;
  /// The handle that Table::Serialize gave, for a table of this catalog. Fails with kTableNotFound
  /// if its name is gone, and with kCommitConflict if that now leads to another table.
  Result<Table> DeserializeTable(std::string_view bytes) const;
  Result<std::vector<std::string>> ListTables(std::string_view database) const;
  /// Deletes the table's directory and everything in it, but nothing in external paths.
  Status DropTable(const Identifier& identifier) const;
  /// Refused on an object store, if the catalog would have to move the table's directory.
  Status RenameTable(const Identifier& source, const Identifier& target) const;

 private:
  friend struct TableAccess;
  Catalog(std::shared_ptr<const CatalogBackend> backend, Options table_overrides,
          Options table_defaults);

  std::shared_ptr<const CatalogBackend> backend_;
  Options table_overrides_;
  Options table_defaults_;
};

}  // namespace headrace
