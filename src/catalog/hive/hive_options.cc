#include "catalog/hive/hive_options.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/quantities.h"
#include "base/text.h"
#include "catalog/catalog_backend.h"

namespace headrace::hive {
namespace {

// Values stay out of the messages of this file, since catalog options can be secrets.
Status BadOption(std::string_view key, std::string_view expected) {
  return Error(ErrorKind::kInvalidArgument, "the catalog option {} must be {}", Quote(key),
               expected);
}

// Options that are accepted only while they ask for what we do anyway.
Status TakeFixedOptions(Options& options) {
  struct Fixed {
    std::string_view key;
    std::string_view value;
    std::string_view other_values_ask_for;
  };
  constexpr auto kFixed = std::to_array<Fixed>({
      {"hive.metastore.sasl.enabled", "false", "Kerberos (SASL)"},
      {"hive.metastore.kerberos.principal", "", "Kerberos"},
      {"hive.metastore.kerberos.keytab.file", "", "Kerberos"},
      {"security.kerberos.login.principal", "", "Kerberos"},
      {"security.kerberos.login.keytab", "", "Kerberos"},
      {"hadoop.security.authentication", "simple", "Kerberos"},
      {"hive.metastore.use.SSL", "false", "TLS"},
      {"hive.metastore.client.transport.mode", "binary", "Thrift over HTTP"},
      {"hive.metastore.thrift.framed.transport.enabled", "false", "Thrift's framed transport"},
      {"hive.metastore.thrift.compact.protocol.enabled", "false", "Thrift's compact protocol"},
      {"metastore.catalog.default", "hive", "another of the metastore's catalogs"},
      {"metastore.client.class", "org.apache.hadoop.hive.metastore.HiveMetaStoreClient",
       "a client in Java"},
      {"hive-conf-dir", "", "reading hive-site.xml"},
  });
  for (const Fixed& fixed : kFixed) {
    const auto option = options.extract(std::string(fixed.key));
    if (!option || AsciiLower(option.mapped()) == AsciiLower(fixed.value)) continue;
    return Error(ErrorKind::kUnsupported,
                 "the catalog option {} asks for {}, which a Hive catalog does not support",
                 Quote(fixed.key), fixed.other_values_ask_for);
  }
  return Status::OK();
}

std::optional<Address> AddressOf(std::string_view uri) {
  constexpr std::string_view kScheme = "thrift://";
  if (uri.ends_with('/')) uri.remove_suffix(1);
  if (!uri.starts_with(kScheme)) return std::nullopt;
  uri.remove_prefix(kScheme.size());
  const size_t colon = uri.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view host = uri.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const uint16_t port = ParseNumber<uint16_t>(uri.substr(colon + 1)).value_or(0);
  const bool is_host = IsFileName(host) && host.find_first_of("@? ") == std::string_view::npos;
  return is_host && port > 0 ? std::optional(Address{std::string(host), port}) : std::nullopt;
}

Result<std::vector<Address>> TakeAddresses(Options& options) {
  if (auto of_hive = options.extract("hive.metastore.uris"))
    options.try_emplace("uri", of_hive.mapped());
  ARROW_ASSIGN_OR_RAISE(const std::string uris, TakeRequiredOption(options, "uri"));
  std::vector<Address> addresses;
  for (const std::string& uri : SplitText(uris, ',')) {
    const std::optional<Address> address = AddressOf(Trim(uri));
    if (!address) return BadOption("uri", "thrift://host:port, or several of those with commas");
    addresses.push_back(*address);
  }
  return addresses;
}

Status TakeHiveDuration(Options& options, const std::string& key, int64_t least, int64_t& millis) {
  const auto option = options.extract(key);
  if (!option) return Status::OK();
  millis = MillisOfHiveDuration(option.mapped()).value_or(-1);
  return millis >= least ? Status::OK() : BadOption(key, "a duration such as '30s'");
}

std::string HadoopUser(const Options& options) {
  if (const auto given = options.find("hadoop.user.name"); given != options.end())
    return given->second;
  if (const char* name = std::getenv("HADOOP_USER_NAME"); name != nullptr && *name != '\0')
    return name;
  passwd entry = {};
  passwd* found = nullptr;
  std::string texts(size_t{16} << 10, '\0');
  ::getpwuid_r(::geteuid(), &entry, texts.data(), texts.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(::geteuid());
}

Status TakeChannelOptions(Options& options, ChannelOptions& channel) {
  ARROW_ASSIGN_OR_RAISE(channel.addresses, TakeAddresses(options));
  channel.user = HadoopUser(options);
  ARROW_RETURN_NOT_OK(TakeHiveDuration(options, "hive.metastore.client.socket.timeout", 1,
                                       channel.call_timeout_millis));
  ARROW_RETURN_NOT_OK(TakeHiveDuration(options, "hive.metastore.client.connect.retry.delay", 0,
                                       channel.round_delay_millis));
  if (const auto rounds = options.extract("hive.metastore.connect.retries")) {
    channel.connect_rounds = ParseNumber<int32_t>(rounds.mapped()).value_or(0);
    if (channel.connect_rounds < 1) return BadOption(rounds.key(), "a number from 1 up");
  }
  const std::string type_check = "hive.metastore.disallow.incompatible.col.type.changes";
  if (options.contains(type_check)) {
    ARROW_ASSIGN_OR_RAISE(const bool checks, TakeCatalogFlag(options, type_check, true));
    channel.session_settings[type_check] = Format("{}", checks);
  }
  return Status::OK();
}

Status TakeTableOptions(Options& options, HiveOptions& hive) {
  if (const auto type = options.extract("table.type")) {
    hive.makes_external_tables = AsciiLower(type.mapped()) == "external";
    if (!hive.makes_external_tables && AsciiLower(type.mapped()) != "managed")
      return BadOption(type.key(), "managed or external");
  }
  ARROW_ASSIGN_OR_RAISE(hive.has_location_in_properties,
                        TakeCatalogFlag(options, "location-in-properties", false));
  ARROW_ASSIGN_OR_RAISE(hive.syncs_all_options,
                        TakeCatalogFlag(options, "sync-all-properties", true));
  ARROW_ASSIGN_OR_RAISE(const bool cascades, TakeCatalogFlag(options, "alter-table-cascade", true));
  if (cascades) hive.alter_context["CASCADE"] = "true";
  ARROW_ASSIGN_OR_RAISE(const bool skips_statistics,
                        TakeCatalogFlag(options, "hive.skip-update-stats", false));
  if (skips_statistics) hive.alter_context["DO_NOT_UPDATE_STATS"] = "true";
  return Status::OK();
}

}  // namespace

std::optional<int64_t> MillisOfHiveDuration(std::string_view text) {
  const size_t digit_count = std::min(text.find_first_not_of("0123456789"), text.size());
  std::string unit = AsciiLower(Trim(text.substr(digit_count)));
  if (unit.empty() || unit == "l") unit = "s";
  if (unit.starts_with("msec")) unit = "ms";
  if (unit.starts_with("min")) unit = "min";
  return MillisOfDuration(Format("{} {}", text.substr(0, digit_count), unit));
}

Result<HiveOptions> HiveOptions::Parse(Options options) {
  HiveOptions hive;
  ARROW_RETURN_NOT_OK(TakeFixedOptions(options));
  ARROW_RETURN_NOT_OK(TakeChannelOptions(options, hive.channel));
  ARROW_RETURN_NOT_OK(TakeTableOptions(options, hive));
  ARROW_ASSIGN_OR_RAISE(hive.lock, LockOptions::TakeFrom(options, "hive"));
  ARROW_RETURN_NOT_OK(TakeHiveDuration(options, "hive.txn.timeout", 1, hive.lock_expiry_millis));
  if (const auto warehouse = options.extract("warehouse")) {
    ARROW_ASSIGN_OR_RAISE(hive.warehouse, ResolvePath(warehouse.mapped()));
  }
  for (const char* of_java_alone :
       {"client-pool-cache.eviction-interval-ms", "client-pool-cache.keys",
        "hive.metastore.batch.retrieve.max", "hive.metastore.failure.retries"})
    options.erase(of_java_alone);
  ARROW_RETURN_NOT_OK(CheckAreStorageOptions(options));
  hive.storage = std::move(options);
  return hive;
}

}  // namespace headrace::hive
