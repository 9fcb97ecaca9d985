#include "headrace/catalog.h"

#include <utility>

#include "api/table_access.h"
#include "base/error.h"
#include "base/text.h"
#include "catalog/catalog_backend.h"
#include "metadata/nested_tables.h"
#include "operations/create_table.h"
#include "operations/open_table.h"
#include "operations/sent_table.h"
#include "options/secrets.h"

namespace headrace {

Catalog::Catalog(std::shared_ptr<const CatalogBackend> backend, Options table_overrides,
                 Options table_defaults)
    : backend_(std::move(backend)),
      table_overrides_(std::move(table_overrides)),
      table_defaults_(std::move(table_defaults)) {}

Result<Catalog> Catalog::Open(const Options& options) {
  ARROW_ASSIGN_OR_RAISE(OpenedCatalog opened, OpenCatalog(options));
  return Catalog(std::move(opened.backend), std::move(opened.table_overrides),
                 std::move(opened.table_defaults));
}

const std::string& Catalog::warehouse() const { return backend_->warehouse(); }

Status Catalog::CreateDatabase(std::string_view name, const Options& properties) const {
  ARROW_RETURN_NOT_OK(Annotate(CheckHoldNoSecret(properties), "database " + Quote(name)));
  return backend_->CreateDatabase(name, properties);
}

Result<Options> Catalog::DatabaseProperties(std::string_view name) const {
  return backend_->DatabaseProperties(name);
}

Result<std::vector<std::string>> Catalog::ListDatabases() const {
  return backend_->ListDatabases();
}

Status Catalog::DropDatabase(std::string_view name, bool cascade) const {
  return backend_->DropDatabase(name, cascade);
}

Result<Table> Catalog::CreateTable(const Identifier& identifier, Schema schema) const {
  ARROW_ASSIGN_OR_RAISE(TableHome home, backend_->PlaceNewTable(identifier));
  schema.options.insert(table_defaults_.begin(), table_defaults_.end());
  ARROW_ASSIGN_OR_RAISE(const TablePtr table,
                        headrace::CreateTable(std::move(home), std::move(schema)));
  return TableAccess::Wrap(WithOverrides(table, table_overrides_));
}

Result<Table> Catalog::GetTable(const Identifier& identifier) const {
  const BranchOfTable name = BranchOfTable::NamedBy(identifier.table)
                                 .value_or(BranchOfTable{identifier.table, identifier.branch});
  if (!identifier.branch.empty() && identifier.branch != name.branch) {
    return Error(ErrorKind::kInvalidArgument, "{} names another branch than {}",
                 Quote(identifier.table), Quote(identifier.branch));
  }
  ARROW_ASSIGN_OR_RAISE(TableHome home, backend_->FindTable({identifier.database, name.table}));
  ARROW_ASSIGN_OR_RAISE(TablePtr table, OpenTable(std::move(home)));
  if (!name.branch.empty()) {
    ARROW_ASSIGN_OR_RAISE(table, OnBranch(table, name.branch));
  }
  return TableAccess::Wrap(WithOverrides(table, table_overrides_));
}

Result<Table> Catalog::DeserializeTable(std::string_view bytes) const {
  ARROW_ASSIGN_OR_RAISE(const SentTable sent, SentTable::Parse(bytes));
  return TableAccess::Wrap(
      sent.OpenByName([&](const Identifier& name) { return backend_->FindTable(name); }));
}

Result<std::vector<std::string>> Catalog::ListTables(std::string_view database) const {
  return backend_->ListTables(database);
}

Status Catalog::DropTable(const Identifier& identifier) const {
  return backend_->DropTable(identifier);
}

Status Catalog::RenameTable(const Identifier& source, const Identifier& target) const {
  return backend_->RenameTable(source, target);
}

}  // namespace headrace
