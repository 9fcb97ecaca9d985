#include "catalog/hive/metastore.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "catalog/hive/fields.h"
#include "catalog/hive/hive_options.h"

namespace headrace::hive {
namespace {

// The fields of a method's arguments, and of each request that we make, are numbered from 1 in the
// order of Hive's definition.
thrift::Value Numbered(std::initializer_list<thrift::Value> fields) {
  thrift::Value numbered;
  int16_t id = 0;
  for (const thrift::Value& field : fields) numbered.Set(++id, field);
  return numbered;
}

thrift::Value Text(std::string_view text) { return thrift::Value::Text(text); }

// Unless we claim to know insert-only tables, one of them fails any request that it is part of.
thrift::Value Capabilities() {
  constexpr int32_t kInsertOnlyTables = 2;
  return Numbered(
      {thrift::Value::List(thrift::Type::kI32, {thrift::Value::I32(kInsertOnlyTables)})});
}

std::string HostName() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

constexpr int64_t kLockAcquired = 1;
constexpr int64_t kLockWaiting = 2;

Result<LockState> StateOf(const thrift::Value& lock_response) {
  const int64_t id = lock_response[1].number();
  const int64_t state = lock_response[2].number();
  if (state == kLockAcquired || state == kLockWaiting) return LockState{id, state == kLockAcquired};
  return Error(ErrorKind::kStorage, "the Hive metastore neither grants nor queues lock {}", id);
}

}  // namespace

Result<thrift::Value> Metastore::Call(std::string_view method, const thrift::Value& arguments,
                                      Resend resend) const {
  ARROW_ASSIGN_OR_RAISE(Reply reply, channel_.Call(method, arguments, resend));
  ARROW_RETURN_NOT_OK(reply.error);
  return std::move(reply.value);
}

Result<std::optional<thrift::Value>> Metastore::CallUnlessMissing(std::string_view method,
                                                                  const thrift::Value& arguments,
                                                                  int16_t missing_id) const {
  ARROW_ASSIGN_OR_RAISE(Reply reply, channel_.Call(method, arguments, Resend::kHarmless));
  if (reply.exception_id == missing_id) return std::nullopt;
  ARROW_RETURN_NOT_OK(reply.error);
  return std::move(reply.value);
}

Result<std::vector<std::string>> Metastore::DatabaseNames() const {
  ARROW_ASSIGN_OR_RAISE(const auto names, Call("get_all_databases", {}, Resend::kHarmless));
  return names.ToTexts();
}

Result<std::optional<thrift::Value>> Metastore::FindDatabase(std::string_view name) const {
  return CallUnlessMissing("get_database", Numbered({Text(name)}), /*missing_id=*/1);
}

Result<thrift::Value> Metastore::GetDatabase(std::string_view name) const {
  ARROW_ASSIGN_OR_RAISE(std::optional<thrift::Value> database, FindDatabase(name));
  if (database) return *std::move(database);
  return Error(ErrorKind::kDatabaseNotFound, "there is no database {} in the Hive metastore",
               Quote(name));
}

Status Metastore::CreateDatabase(const thrift::Value& database) const {
  constexpr int16_t kAlreadyExists = 1;
  ARROW_ASSIGN_OR_RAISE(const Reply reply,
                        channel_.Call("create_database", Numbered({database}), Resend::kNever));
  if (reply.exception_id != kAlreadyExists) return reply.error;
  return Error(ErrorKind::kDatabaseExists, "the database {} exists already",
               Quote(database[DatabaseField::kName].text()));
}

Status Metastore::DropDatabase(std::string_view name) const {
  const thrift::Value deletes_data = thrift::Value::Bool(false);
  const thrift::Value cascades = thrift::Value::Bool(false);
  return Call("drop_database", Numbered({Text(name), deletes_data, cascades}), Resend::kNever)
      .status();
}

Status Metastore::ForEachTable(std::string_view database,
                               const std::function<void(const thrift::Value&)>& visit) const {
  constexpr size_t kTablesPerCall = 100;
  ARROW_ASSIGN_OR_RAISE(const thrift::Value listed,
                        Call("get_all_tables", Numbered({Text(database)}), Resend::kHarmless));
  const std::vector<std::string> names = listed.ToTexts();
  for (size_t start = 0; start < names.size(); start += kTablesPerCall) {
    const auto some =
        std::span(names).subspan(start, std::min(kTablesPerCall, names.size() - start));
    const auto request = Numbered({Text(database), thrift::Value::TextList(some), Capabilities()});
    ARROW_ASSIGN_OR_RAISE(const thrift::Value result, Call("get_table_objects_by_name_req",
                                                           Numbered({request}), Resend::kHarmless));
    std::ranges::for_each(result[1].items(), visit);
  }
  return Status::OK();
}

Result<std::optional<thrift::Value>> Metastore::FindTable(const Identifier& name) const {
  const auto request = Numbered({Text(name.database), Text(name.table), Capabilities()});
  ARROW_ASSIGN_OR_RAISE(const std::optional<thrift::Value> result,
                        CallUnlessMissing("get_table_req", Numbered({request}), /*missing_id=*/2));
  if (!result) return std::nullopt;
  return (*result)[1];
}

Status Metastore::CreateTable(const thrift::Value& table) const {
  return Call("create_table", Numbered({table}), Resend::kNever).status();
}

Status Metastore::AlterTable(const Identifier& name, const thrift::Value& table,
                             const Options& context) const {
  const auto arguments = Numbered(
      {Text(name.database), Text(name.table), table, Numbered({thrift::Value::TextMap(context)})});
  return Call("alter_table_with_environment_context", arguments, Resend::kNever).status();
}

Status Metastore::DropTable(const Identifier& name, bool deletes_directory) const {
  const auto arguments =
      Numbered({Text(name.database), Text(name.table), thrift::Value::Bool(deletes_directory)});
  return Call("drop_table", arguments, Resend::kNever).status();
}

Status Metastore::AddPartitions(const Identifier& table,
                                std::vector<thrift::Value> partitions) const {
  const thrift::Value if_not_exists = thrift::Value::Bool(true);
  const thrift::Value needs_result = thrift::Value::Bool(false);
  const auto request = Numbered({Text(table.database), Text(table.table),
                                 thrift::Value::List(thrift::Type::kStruct, std::move(partitions)),
                                 if_not_exists, needs_result});
  return Call("add_partitions_req", Numbered({request}), Resend::kHarmless).status();
}

Status Metastore::DropPartition(const Identifier& table,
                                std::span<const std::string> values) const {
  const thrift::Value deletes_data = thrift::Value::Bool(false);
  const auto arguments = Numbered(
      {Text(table.database), Text(table.table), thrift::Value::TextList(values), deletes_data});
  return CallUnlessMissing("drop_partition", arguments, /*missing_id=*/1).status();
}

Result<LockState> Metastore::RequestLock(const Identifier& table, std::string_view agent) const {
  const thrift::Value exclusive = thrift::Value::I32(3);
  const thrift::Value whole_table = thrift::Value::I32(2);
  const thrift::Value outside_any_transaction = thrift::Value::I32(6);
  thrift::Value component =
      Numbered({exclusive, whole_table, Text(table.database), Text(table.table)});
  component.Set(/*id=*/6, outside_any_transaction);
  const thrift::Value no_transaction = thrift::Value::I64(0);
  const auto lock = Numbered({thrift::Value::List(thrift::Type::kStruct, {component}),
                              no_transaction, Text(user()), Text(HostName()), Text(agent)});
  ARROW_ASSIGN_OR_RAISE(const Reply reply, channel_.Call("lock", Numbered({lock}), Resend::kNever));
  // The server queues a request and then checks it, and may have failed at either step.
  if (!reply.error.ok()) return MakeError(ErrorKind::kCommitUnknown, reply.error.message());
  return StateOf(reply.value);
}

Result<LockState> Metastore::CheckLock(int64_t id) const {
  const auto request = Numbered({thrift::Value::I64(id)});
  ARROW_ASSIGN_OR_RAISE(const thrift::Value response,
                        Call("check_lock", Numbered({request}), Resend::kHarmless));
  return StateOf(response);
}

Status Metastore::Heartbeat(int64_t id) const {
  const auto request = Numbered({thrift::Value::I64(id)});
  return Call("heartbeat", Numbered({request}), Resend::kHarmless).status();
}

Status Metastore::Unlock(int64_t id) const {
  const auto request = Numbered({thrift::Value::I64(id)});
  return CallUnlessMissing("unlock", Numbered({request}), /*missing_id=*/1).status();
}

// Some versions keep the case of a table's name and others do not, so we pick its locks ourselves.
Result<std::vector<ListedLock>> Metastore::LocksOn(const Identifier& table) const {
  const auto request = Numbered({Text(table.database)});
  ARROW_ASSIGN_OR_RAISE(const thrift::Value response,
                        Call("show_locks", Numbered({request}), Resend::kHarmless));
  std::vector<ListedLock> locks;
  for (const thrift::Value& row : response[1].items()) {
    if (AsciiLower(row[3].text()) != AsciiLower(table.table)) continue;
    ListedLock& lock = locks.emplace_back();
    lock.id = row[1].number();
    lock.is_acquired = row[5].number() == kLockAcquired;
    lock.is_in_transaction = row[7].number() > 0;
    lock.last_heartbeat_millis = row[8].number();
    lock.owner = Format("{}@{}", row[10].text(), row[11].text());
    lock.agent = row[13].text();
  }
  return locks;
}

Result<int64_t> Metastore::LockExpiryMillis() const {
  const auto arguments = Numbered({Text("hive.txn.timeout"), Text("300s")});
  ARROW_ASSIGN_OR_RAISE(const thrift::Value setting,
                        Call("get_config_value", arguments, Resend::kHarmless));
  if (const auto millis = MillisOfHiveDuration(setting.text())) return *millis;
  return Error(ErrorKind::kStorage, "the Hive metastore's 'hive.txn.timeout' is {}",
               Quote(setting.text()));
}

}  // namespace headrace::hive
