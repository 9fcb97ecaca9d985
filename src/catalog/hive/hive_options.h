#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "catalog/hive/channel.h"
#include "catalog/registered/lock_options.h"
#include "headrace/options.h"

namespace headrace::hive {

/// The options of a Hive catalog. docs/hive-catalog.md has their keys.
struct HiveOptions {
  static Result<HiveOptions> Parse(Options options);

  ChannelOptions channel;
  std::string warehouse;  ///< If empty, the metastore chooses where a new database goes.
  Options storage;

  LockOptions lock;
  int64_t lock_expiry_millis = 300'000;

  bool makes_external_tables = false;
  /// A new table or database has its location among its parameters, so that the metastore need not
  /// be able to reach the storage.
  bool has_location_in_properties = false;
  /// Otherwise only the options `hive.*` of a table, and a few more, become its parameters.
  bool syncs_all_options = true;
  Options alter_context;  ///< Goes with each change of a table's schema.
};

/// Hive's own settings have more spellings of units, and a bare number counts seconds.
std::optional<int64_t> MillisOfHiveDuration(std::string_view text);

}  // namespace headrace::hive
