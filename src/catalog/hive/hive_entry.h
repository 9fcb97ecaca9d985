#pragma once

#include <memory>
#include <string>
#include <utility>

#include "catalog/hive/hive_options.h"
#include "catalog/hive/metastore.h"
#include "catalog/registered/registered_table.h"

namespace headrace::hive {

/// What a catalog shares with the tables that it hands out.
struct Session {
  explicit Session(HiveOptions given) : options(std::move(given)), metastore(options.channel) {}

  /// Null if locking is off.
  Result<std::unique_ptr<HeldLock>> Lock(const Identifier& name,
                                         std::string_view branch = kMainBranch) const;

  HiveOptions options;
  Metastore metastore;
};

/// The entry of the table that has that name and is at `path`. A table of the same name elsewhere
/// is another table.
std::shared_ptr<const TableEntry> EntryOf(std::shared_ptr<const Session> session, Identifier name,
                                          std::string path);

Status NameIsTaken(const Identifier& name, const thrift::Value& by_table);

}  // namespace headrace::hive
