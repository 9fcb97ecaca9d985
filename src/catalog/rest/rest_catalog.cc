#include "catalog/rest/rest_catalog.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "catalog/names.h"
#include "catalog/rest/new_table.h"
#include "catalog/rest/rest_home.h"

namespace headrace {
namespace {

RestCall DatabaseCall(std::string_view action, std::string method, std::string_view name) {
  return {action, std::string(name), std::move(method), {"databases", std::string(name)}};
}

// No drop or rename is sent twice, since a late copy could hit what has got the name since.
class RestCatalog final : public CatalogBackend {
 public:
  explicit RestCatalog(std::shared_ptr<const RestServer> server) : server_(std::move(server)) {}

  const std::string& warehouse() const override {
    return server_->options().warehouse.empty() ? server_->url() : server_->options().warehouse;
  }

  Status CreateDatabase(std::string_view name, const Options& properties) const override {
    ARROW_RETURN_NOT_OK(CheckDatabaseName(name));
    const auto look = [&]() -> Result<Sighting> {
      ARROW_ASSIGN_OR_RAISE(const std::optional<Options> found, FindDatabase(name));
      if (!found) return Sighting::kOpen;
      return std::ranges::includes(*found, properties) ? Sighting::kDone : Sighting::kRuledOut;
    };
    const Json body = {{"name", name}, {"options", properties}};
    const RestCall call = {
        "CreateDatabase", std::string(name), "POST", {"databases"}, PrintJson(body)};
    const RestOutcome outcome = server_->Change({call, look, /*may_be_resent=*/true});
    if (outcome.kind != RestOutcome::Kind::kRuledOut && outcome.reply.http.status != 409)
      return outcome.error;
    return Error(ErrorKind::kDatabaseExists, "the database {} exists already", Quote(name));
  }

  Result<Options> DatabaseProperties(std::string_view name) const override {
    ARROW_ASSIGN_OR_RAISE(std::optional<Options> found, FindDatabase(name));
    if (found) return *std::move(found);
    return Error(ErrorKind::kDatabaseNotFound, "there is no database {} in the catalog at {}",
                 Quote(name), server_->url());
  }

  Result<std::vector<std::string>> ListDatabases() const override {
    return server_->List({"ListDatabases", "", "GET", {"databases"}}, "databases");
  }

  // The server drops a database with whatever it holds.
  Status DropDatabase(std::string_view name, bool cascade) const override {
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> tables, ListTables(name));
    if (!tables.empty() && !cascade) {
      return Error(ErrorKind::kDatabaseNotEmpty, "the database {} holds the table {}", Quote(name),
                   Quote(tables.front()));
    }
    const auto look = [&]() -> Result<Sighting> {
      ARROW_ASSIGN_OR_RAISE(const std::optional<Options> found, FindDatabase(name));
      return found ? Sighting::kOpen : Sighting::kDone;
    };
    return server_->Change({DatabaseCall("DropDatabase", "DELETE", name), look}).error;
  }

  Result<TableHome> FindTable(const Identifier& identifier) const override {
    ARROW_ASSIGN_OR_RAISE(ServedTable table, Named(identifier));
    return FindRestHome(std::move(table));
  }

  // One who may create tables in a database need not be allowed to see its properties.
  Result<TableHome> PlaceNewTable(const Identifier& identifier) const override {
    ARROW_ASSIGN_OR_RAISE(ServedTable table, Named(identifier));
    ARROW_ASSIGN_OR_RAISE(const RestReply reply,
                          server_->Ask(DatabaseCall("GetDatabase", "GET", identifier.database)));
    if (reply.http.status != 403) ARROW_RETURN_NOT_OK(reply.error);
    return UnplacedRestHome(std::move(table));
  }

  bool creates_tables_on_server() const override { return true; }

  Result<std::vector<std::string>> ListTables(std::string_view database) const override {
    ARROW_RETURN_NOT_OK(CheckDatabaseName(database));
    RestCall call = DatabaseCall("ListTables", "GET", database);
    call.path.emplace_back("tables");
    return server_->List(std::move(call), "tables");
  }

  Status DropTable(const Identifier& identifier) const override {
    ARROW_ASSIGN_OR_RAISE(const ServedTable table, Identified(identifier));
    const auto look = [&]() -> Result<Sighting> {
      ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> id, table.IdUnderName());
      return id == table.id ? Sighting::kOpen : Sighting::kDone;
    };
    return server_->Change({table.Call("DropTable", "DELETE"), look}).error;
  }

  Status RenameTable(const Identifier& source, const Identifier& target) const override {
    ARROW_ASSIGN_OR_RAISE(const ServedTable from, Identified(source));
    ARROW_ASSIGN_OR_RAISE(const ServedTable to, Named(target));
    const auto look = [&]() -> Result<Sighting> {
      ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> id, to.IdUnderName());
      return id == from.id ? Sighting::kDone : Sighting::kOpen;
    };
    const Json body = {{"source", IdentifierJson(from.name)},
                       {"destination", IdentifierJson(to.name)}};
    const RestCall call = {
        "RenameTable", from.FullName(), "POST", {"tables", "rename"}, PrintJson(body)};
    return server_->Change({call, look}).error;
  }

 private:
  Result<std::optional<Options>> FindDatabase(std::string_view name) const {
    ARROW_RETURN_NOT_OK(CheckDatabaseName(name));
    const RestCall call = DatabaseCall("GetDatabase", "GET", name);
    ARROW_ASSIGN_OR_RAISE(const RestReply reply, server_->Ask(call));
    if (reply.http.status == 404) return std::nullopt;
    return server_->Parse(
        call, reply, [](const Json& json) -> Result<Options> { return TextsIn(json, "options"); });
  }

  Result<ServedTable> Named(const Identifier& identifier) const {
    ARROW_RETURN_NOT_OK(CheckTableName(identifier));
    return ServedTable{server_, {identifier.database, identifier.table}};
  }

  Result<ServedTable> Identified(const Identifier& identifier) const {
    ARROW_ASSIGN_OR_RAISE(ServedTable table, Named(identifier));
    ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> id, table.IdUnderName());
    if (!id) return table.Missing();
    table.id = *id;
    return table;
  }

  std::shared_ptr<const RestServer> server_;
};

}  // namespace

Result<std::shared_ptr<const CatalogBackend>> OpenRestCatalog(const Options& options) {
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<const RestServer> server, RestServer::Connect(options));
  return std::make_shared<const RestCatalog>(std::move(server));
}

}  // namespace headrace
