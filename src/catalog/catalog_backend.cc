#include "catalog/catalog_backend.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "catalog/filesystem/file_store.h"
#include "catalog/filesystem/warehouse.h"
#include "catalog/hive/hive_catalog.h"
#include "catalog/jdbc/jdbc_catalog.h"
#include "catalog/rest/rest_catalog.h"
#include "io/storage_settings.h"
#include "options/option_keys.h"

namespace headrace {
namespace {

constexpr std::string_view kTableDefaultPrefix = "table-default.";

// These tune what only other clients have: caches, pools, file systems and the names in SQL.
bool IsForOtherClients(const Options::value_type& option) {
  constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"cache.", "local-cache.", "io-cache.", "file-io.", "fuse.", "user-agent."});
  constexpr auto kKeys = std::to_array<std::string_view>(
      {"allow-upper-case", "cache-enabled", "case-sensitive", "catalog-options-table.enabled",
       "client-pool-size", "file-format.metadata-cache.max-size", "format-table.enabled",
       "resolving-file-io.enabled"});
  const auto starts_it = [&](std::string_view prefix) { return option.first.starts_with(prefix); };
  return std::ranges::count(kKeys, option.first) > 0 || std::ranges::any_of(kPrefixes, starts_it);
}

Result<std::shared_ptr<const CatalogBackend>> OpenBackend(std::string_view kind, Options options) {
  std::erase_if(options, IsForOtherClients);
  // Only Hive has tables of another type.
  const auto type = options.find("table.type");
  if (type != options.end() && AsciiLower(type->second) == "managed") options.erase(type);
  if (kind == "filesystem") return OpenWarehouse(std::move(options));
  if (kind == "hive") return OpenHiveCatalog(std::move(options));
  if (kind == "jdbc") return OpenJdbcCatalog(std::move(options));
  if (kind == "rest") return OpenRestCatalog(options);
  return Error(ErrorKind::kUnsupported, "the catalog option 'metastore' = {} is not supported",
               QuoteKey(kind));
}

}  // namespace

Result<OpenedCatalog> OpenCatalog(Options options) {
  OpenedCatalog opened;
  opened.table_overrides.insert(options.extract(std::string(kBlobSourcesOption)));
  const auto kind = options.extract("metastore");
  // A REST server has defaults and overrides of its own, which its catalog weighs against these.
  if (!kind || kind.mapped() != "rest") {
    opened.table_defaults = OptionsUnder(options, kTableDefaultPrefix);
    std::erase_if(options,
                  [](const auto& option) { return option.first.starts_with(kTableDefaultPrefix); });
  }
  ARROW_ASSIGN_OR_RAISE(opened.backend,
                        OpenBackend(kind ? kind.mapped() : "filesystem", std::move(options)));
  return opened;
}

Result<std::string> TakeRequiredOption(Options& options, const std::string& key) {
  if (auto option = options.extract(key)) return std::move(option.mapped());
  return Error(ErrorKind::kInvalidArgument, "a catalog needs the option {}", Quote(key));
}

Result<bool> TakeCatalogFlag(Options& options, const std::string& key, bool unless_given) {
  const auto option = options.extract(key);
  if (!option) return unless_given;
  const std::string word = AsciiLower(option.mapped());
  if (word == "true" || word == "false") return word == "true";
  return Error(ErrorKind::kInvalidArgument, "the catalog option {} must be true or false",
               Quote(key));
}

Options OptionsUnder(const Options& options, std::string_view prefix) {
  Options found;
  for (const auto& [key, value] : options) {
    if (key.starts_with(prefix)) found[key.substr(prefix.size())] = value;
  }
  return found;
}

// The values stay out of the message, since catalog options can be secrets.
Status CheckAreStorageOptions(const Options& options) {
  for (const auto& [key, value] : options) {
    if (IsStorageOption(key)) continue;
    return Error(ErrorKind::kUnsupported, "the catalog option {} is not supported", QuoteKey(key));
  }
  return StorageSettings::Read(options).status();
}

Result<TableHome> HomeAt(std::string_view location, const Options& storage_options) {
  ARROW_ASSIGN_OR_RAISE(Location resolved, ResolveLocation(location, storage_options));
  return FileSystemHome(std::move(resolved));
}

}  // namespace headrace
