#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/hive/channel.h"
#include "headrace/identifier.h"

namespace headrace::hive {

struct LockState {
  int64_t id;
  bool is_acquired;  ///< Otherwise it waits behind those that were asked for earlier.
};

struct ListedLock : LockState {
  std::string owner;  ///< "user@host".
  std::string agent;
  int64_t last_heartbeat_millis;  ///< By the metastore's clock.
  bool is_in_transaction;         ///< Then the transaction gets the heartbeats, and ends the lock.
};

/// The calls that we make on a metastore, all of which Hive 2.3 to 4 have. Databases, tables and
/// partitions are Hive's own objects; fields.h names their fields. Thread-safe.
///
/// A call that changes a database or a table, or asks for a lock, is sent only once. If its reply
/// is lost it fails with kCommitUnknown, and the caller must look at what has become of it.
class Metastore {
 public:
  explicit Metastore(ChannelOptions options) : channel_(std::move(options)) {}

  const std::string& user() const { return channel_.user(); }

  Result<std::vector<std::string>> DatabaseNames() const;
  Result<std::optional<thrift::Value>> FindDatabase(std::string_view name) const;
  /// As FindDatabase, but fails with kDatabaseNotFound.
  Result<thrift::Value> GetDatabase(std::string_view name) const;
  /// Fails with kDatabaseExists if the name is taken.
  Status CreateDatabase(const thrift::Value& database) const;
  /// Drops one that has no tables, and leaves its directory.
  Status DropDatabase(std::string_view name) const;

  /// Shows each table and view of a database to `visit`.
  Status ForEachTable(std::string_view database,
                      const std::function<void(const thrift::Value&)>& visit) const;
  Result<std::optional<thrift::Value>> FindTable(const Identifier& name) const;
  Status CreateTable(const thrift::Value& table) const;
  /// Replaces the whole object, which may have another name. `context` steers the server.
  Status AlterTable(const Identifier& name, const thrift::Value& table,
                    const Options& context) const;
  Status DropTable(const Identifier& name, bool deletes_directory) const;

  /// Skips those that are there already.
  Status AddPartitions(const Identifier& table, std::vector<thrift::Value> partitions) const;
  /// Leaves its files. Dropping one that is not there succeeds.
  Status DropPartition(const Identifier& table, std::span<const std::string> values) const;

  /// Asks for an exclusive lock. `agent` is free text, by which the request can be found again.
  Result<LockState> RequestLock(const Identifier& table, std::string_view agent) const;
  /// Grants the lock if its turn has come, and counts as a heartbeat.
  Result<LockState> CheckLock(int64_t id) const;
  Status Heartbeat(int64_t id) const;
  /// Releases a lock, or stops waiting for it. Releasing one that is not there succeeds.
  Status Unlock(int64_t id) const;
  Result<std::vector<ListedLock>> LocksOn(const Identifier& table) const;
  /// The metastore's own `hive.txn.timeout`: how long a lock lasts without a heartbeat.
  Result<int64_t> LockExpiryMillis() const;

 private:
  // For a call none of whose exceptions needs to be told from the others.
  Result<thrift::Value> Call(std::string_view method, const thrift::Value& arguments,
                             Resend resend) const;
  // Gives nothing if the method throws the exception with `missing_id`.
  Result<std::optional<thrift::Value>> CallUnlessMissing(std::string_view method,
                                                         const thrift::Value& arguments,
                                                         int16_t missing_id) const;

  Channel channel_;
};

}  // namespace headrace::hive
