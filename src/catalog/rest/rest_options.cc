#include "catalog/rest/rest_options.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <string_view>

#include "base/error.h"
#include "base/text.h"
#include "catalog/catalog_backend.h"
#include "io/storage_settings.h"

namespace headrace {
namespace {

constexpr auto kRestKeys = std::to_array<std::string_view>(
    {"uri", "warehouse", "prefix", "data-token.enabled", "token", "token.provider", "dlf.region",
     "dlf.signing-algorithm", "dlf.access-key-id", "dlf.access-key-secret", "dlf.security-token",
     "dlf.token-path", "dlf.token-loader", "dlf.token-ecs-metadata-url", "dlf.token-ecs-role-name",
     "dlf.oss-endpoint"});

// A server's own work, which Java's REST client leaves to it too.
constexpr auto kKeysOfOtherCatalogs =
    std::to_array<std::string_view>({"lock.", "lock-", "sync-all-properties"});

Result<HttpHeaders> HeadersAmong(const Options& options) {
  HttpHeaders headers;
  for (const auto& [name, value] : OptionsUnder(options, "header.")) {
    const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
    const std::string lower = AsciiLower(name);
    if (name.empty() || !std::ranges::all_of(name, is_plain) || lower == "content-length" ||
        lower == "transfer-encoding") {
      return Error(ErrorKind::kInvalidArgument, "the catalog option {} names no header to set",
                   QuoteKey("header." + name));
    }
    headers[lower] = value;
  }
  return headers;
}

// The storage options among a server's, less Headrace's own and those that name a local file.
Options ServersStorageOptions(Options options) {
  std::erase_if(options, [](const auto& option) {
    const std::string key = AsciiLower(option.first);
    return key.starts_with("headrace.") || key.find("file") != std::string::npos ||
           key.ends_with("conf-dir") || !IsKnownStorageOption(option.first);
  });
  return options;
}

// Storage options have several spellings, and all the parts of one store's credentials count as one
// option here, since a key from one side is of no use with a session token from the other.
std::string SettingNamedBy(std::string_view key) {
  if (key.starts_with("fs.")) key.remove_prefix(3);
  std::string_view store = key.substr(0, key.find('.'));
  std::string name = AsciiLower(key.substr(store.size()));
  std::erase_if(name, [](char letter) { return letter == '.' || letter == '-'; });
  if (store == "s3a") store = "s3";
  if (store == "gs") store = "gcs";
  const bool is_credential = name.starts_with("accesskey") || name == "secretkey" ||
                             name.ends_with("token") || (store == "azure" && name != "endpoint");
  return Format("{} {}", store, is_credential ? "credentials" : name);
}

Options LayStorageOver(const Options& lower, const Options& upper) {
  Options both = upper;
  for (const auto& option : lower) {
    const auto replaces_it = [&](const auto& other) {
      return SettingNamedBy(other.first) == SettingNamedBy(option.first);
    };
    if (std::ranges::none_of(upper, replaces_it)) both.insert(option);
  }
  return both;
}

bool IsOwnTableDefault(const Options::value_type& option) {
  return option.first.starts_with("table-default.headrace.");
}

Options UsersStorageOptions(Options options) {
  std::erase_if(options, [](const auto& option) {
    const std::string& key = option.first;
    const auto starts_it = [&](std::string_view start) { return key.starts_with(start); };
    return std::ranges::count(kRestKeys, key) > 0 || starts_it("header.") ||
           starts_it("table-default.") || std::ranges::any_of(kKeysOfOtherCatalogs, starts_it);
  });
  return options;
}

}  // namespace

std::string OptionOrEmpty(const Options& options, const std::string& key) {
  const auto found = options.find(key);
  return found == options.end() ? "" : found->second;
}

Result<RestOptions> RestOptions::OfUser(const Options& given) {
  ARROW_RETURN_NOT_OK(CheckAreStorageOptions(UsersStorageOptions(given)));
  return Merge({}, given, {});
}

Result<RestOptions> RestOptions::Merge(const Options& defaults, const Options& given,
                                       const Options& overrides) {
  RestOptions merged;
  Options all;
  for (const Options* side : {&overrides, &given, &defaults}) {
    all.insert(side->begin(), side->end());
    ARROW_ASSIGN_OR_RAISE(HttpHeaders headers, HeadersAmong(*side));
    merged.headers.merge(headers);
  }
  // Headrace's own options can grant access to files, which only the caller may.
  std::erase_if(all, IsOwnTableDefault);
  std::ranges::copy_if(given, std::inserter(all, all.end()), IsOwnTableDefault);
  merged.warehouse = OptionOrEmpty(all, "warehouse");
  merged.prefix = OptionOrEmpty(all, "prefix");
  merged.table_defaults = OptionsUnder(all, "table-default.");
  merged.oss_endpoint = OptionOrEmpty(all, "dlf.oss-endpoint");
  merged.storage =
      LayStorageOver(LayStorageOver(ServersStorageOptions(defaults), UsersStorageOptions(given)),
                     ServersStorageOptions(overrides));
  ARROW_ASSIGN_OR_RAISE(merged.borrows_credentials,
                        TakeCatalogFlag(all, "data-token.enabled", /*unless_given=*/false));
  return merged;
}

Options RestOptions::StorageWith(const Options& lent) const {
  const Options endpoint = {{"fs.oss.endpoint", oss_endpoint}};
  const Options both = LayStorageOver(storage, ServersStorageOptions(lent));
  return oss_endpoint.empty() ? both : LayStorageOver(both, ServersStorageOptions(endpoint));
}

}  // namespace headrace
