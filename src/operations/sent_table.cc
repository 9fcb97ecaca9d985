#include "operations/sent_table.h"

#include <memory>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "base/wire.h"

namespace headrace {
namespace {

constexpr std::string_view kSentTableMark = "headrace table 3";

Status NeedsItsCatalog(const Identifier& name) {
  return Error(ErrorKind::kInvalidArgument,
               "the table {}.{} is committed to through its catalog, so only that catalog can "
               "deserialize it",
               name.database, name.table);
}

}  // namespace

std::string SentTable::Serialize(const TableContext& table) {
  std::vector<std::string> keys;
  std::vector<std::string> values;
  for (const auto& [key, value] : table.overrides) {
    keys.push_back(key);
    values.push_back(value);
  }
  const Identifier name = table.catalog->NameInCatalog().value_or(Identifier());
  WireWriter wire;
  wire(std::string(kSentTableMark), table.path, name.database, name.table,
       table.catalog->IdInCatalog(), table.created_millis, table.branch, table.schema.ToFile(),
       keys, values);
  return wire.Finish();
}

Result<SentTable> SentTable::Parse(std::string_view bytes) {
  SentTable sent;
  std::string mark;
  Identifier name;
  std::string schema_json;
  std::vector<std::string> keys;
  std::vector<std::string> values;
  WireReader wire(bytes);
  wire(mark, sent.path_, name.database, name.table, sent.id_, sent.created_millis_, sent.branch_,
       schema_json, keys, values);
  if (mark != kSentTableMark || !wire.is_exact() || keys.size() != values.size() ||
      (sent.branch_ != kMainBranch && !IsFileName(sent.branch_)))
    return Error(ErrorKind::kInvalidArgument,
                 "the bytes are not a serialized table of this release");

  if (!name.table.empty()) sent.name_ = std::move(name);
  ARROW_ASSIGN_OR_RAISE(sent.use_.schema, TableSchema::FromFile(schema_json));
  ARROW_RETURN_NOT_OK(sent.use_.schema.Check());
  for (size_t i = 0; i < keys.size(); ++i) sent.use_.overrides[keys[i]] = values[i];
  return sent;
}

Result<TablePtr> SentTable::OpenByPath(
    const std::function<Result<TableHome>(const std::string&)>& home_at) const {
  if (name_) return NeedsItsCatalog(*name_);
  ARROW_ASSIGN_OR_RAISE(TableHome home, home_at(path_));
  home.created_millis = created_millis_;
  return TableContext::Make(std::move(home), branch_, use_);
}

Result<TablePtr> SentTable::OpenByName(
    const std::function<Result<TableHome>(const Identifier&)>& find_table) const {
  ARROW_ASSIGN_OR_RAISE(const Identifier name, NameToFind());
  ARROW_ASSIGN_OR_RAISE(TableHome home, find_table(name));
  // A file system catalog over the same warehouse finds the same directory.
  if (name_ && !home.catalog->NameInCatalog()) return NeedsItsCatalog(name);
  ARROW_ASSIGN_OR_RAISE(const bool is_same, IsAt(home));
  home.created_millis = created_millis_;
  if (is_same) return TableContext::Make(std::move(home), branch_, use_);
  return Error(ErrorKind::kCommitConflict,
               "{}.{}{} is no longer the table that was opened, which was at {}", name.database,
               name.table, branch_ == kMainBranch ? "" : "$branch_" + branch_, path_);
}

// A table of a file system catalog is named by its last two directories.
Result<Identifier> SentTable::NameToFind() const {
  constexpr std::string_view kSuffix = ".db";
  if (name_) return *name_;
  std::string database(FileNameOf(ParentOf(path_)));
  if (!database.ends_with(kSuffix))
    return Error(ErrorKind::kInvalidArgument, "the table at {} is in no catalog", path_);
  database.resize(database.size() - kSuffix.size());
  return Identifier{std::move(database), std::string(FileNameOf(path_))};
}

// A table that is dropped and created again may get the same directory and the same columns, but
// it has another id, or its schemas are stored at other times.
Result<bool> SentTable::IsAt(const TableHome& home) const {
  if (home.directory.path != path_ || home.catalog->IdInCatalog() != id_) return false;
  const std::shared_ptr<MetadataStore> store = home.catalog->StoreOf(home.directory, branch_);
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> latest_id, store->LatestSchemaId());
  if (latest_id < use_.schema.id) return false;
  ARROW_ASSIGN_OR_RAISE(const TableSchema stored, store->ReadSchema(use_.schema.id));
  // A server that gives tables ids also stamps their schemas with its own time.
  return (!id_.empty() || stored.time_millis == use_.schema.time_millis) &&
         stored.fields == use_.schema.fields;
}

}  // namespace headrace
