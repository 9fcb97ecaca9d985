#include "metadata/table_context.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "metadata/manifest_cache.h"
#include "options/metastore_options.h"
#include "options/option_checks.h"

namespace headrace {

Result<TablePtr> TableContext::Make(TableHome home, std::string_view branch, SchemaInUse schema) {
  TableOptions options = TableOptions::Parse(schema.schema, schema.overrides);
  if (HasPartitionsInMetastore(options.settings) && !home.catalog->NameInCatalog()) {
    options.write_support &=
        Error(ErrorKind::kUnsupported,
              "option '{}' = 'true' is supported for writing only through the catalog that keeps "
              "the table's partitions",
              kMetastorePartitionsOption);
  }
  ARROW_ASSIGN_OR_RAISE(const DirectoryOptions directories, options.directories);
  ARROW_ASSIGN_OR_RAISE(PartitionPaths partitions,
                        PartitionPaths::Make(schema.schema, directories));
  std::shared_ptr<MetadataStore> store = home.catalog->StoreOf(home.directory, branch);
  std::string data_directory = home.directory.path + directories.data_subdirectory;
  return std::make_shared<const TableContext>(TableContext{
      std::move(home.directory), std::move(schema), std::move(home.catalog), home.created_millis,
      std::string(branch), std::move(store), std::move(options), std::move(partitions),
      std::move(data_directory), std::make_shared<ManifestCache>()});
}

Result<TablePtr> TableContext::With(SchemaInUse other) const {
  return Make(home(), branch, std::move(other));
}

Result<TablePtr> TableContext::UnderLatestSchema() const {
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> id, store->LatestSchemaId());
  if (id <= schema.id) {
    auto same = std::make_shared<TableContext>(*this);
    same->is_schema_stored = id == schema.id;
    return same;
  }
  ARROW_ASSIGN_OR_RAISE(TableSchema latest, store->ReadSchema(*id));
  return With({std::move(latest), HeadraceOptionsAmong(overrides)});
}

TablePtr TableContext::ShowingLatestRows() const {
  auto plain = std::make_shared<TableContext>(*this);
  plain->options.scan = {};
  return plain;
}

Result<std::vector<std::string>> TableContext::BranchNames() const {
  ARROW_ASSIGN_OR_RAISE(std::vector<std::string> names, catalog->BranchesOf(*this));
  names.emplace(names.begin(), kMainBranch);
  std::erase(names, branch);
  return names;
}

Result<TablePtr> TableContext::OpenBranch(std::string_view name) const {
  const std::shared_ptr<MetadataStore> other = catalog->StoreOf(*this, name);
  const bool may_exist = name == kMainBranch || IsFileName(name);
  ARROW_ASSIGN_OR_RAISE(const auto id, may_exist ? other->LatestSchemaId() : std::nullopt);
  if (!id) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> listed, catalog->BranchesOf(*this));
    return Error(ErrorKind::kBranchNotFound, "{} has no branch {}{}", path,
                 Quote(NameOfBranch(name)),
                 std::ranges::count(listed, name) > 0 ? ", only the remains of one; drop it" : "");
  }
  if (name != kMainBranch) {
    ARROW_RETURN_NOT_OK(Annotate(
        other->CheckHasSchema(0),
        Format("the branch {} is damaged, or only partly created or dropped", Quote(name))));
  }
  ARROW_ASSIGN_OR_RAISE(TableSchema latest, other->ReadSchema(*id));
  return Make(home(), name, {std::move(latest), OptionsForEveryBranch(options.settings)});
}

Schema TableContext::EffectiveSchema() const {
  return {schema.fields, schema.partition_keys, schema.primary_keys, options.settings,
          schema.comment};
}

Status TableContext::CheckIsNotReplaced() const {
  if (!created_millis || !catalog->IdInCatalog().empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> stored_millis, store->TimeOfFirstSchema());
  return !stored_millis || stored_millis == created_millis ? Status::OK() : Replaced();
}

Status TableContext::Replaced() const {
  return Error(ErrorKind::kCommitConflict,
               "the table {} was replaced by another since it was opened", path);
}

// If the newest schema is lost, the one before it passes for the table's, and the next schema would
// take the lost one's id.
Result<std::optional<SnapshotFile>> TableContext::LatestSnapshot() const {
  ARROW_ASSIGN_OR_RAISE(std::optional<SnapshotFile> latest, store->LatestSnapshot());
  const int64_t seen_schema_id = is_schema_stored ? schema.id : schema.id - 1;
  if (latest && latest->schema_id > seen_schema_id)
    ARROW_RETURN_NOT_OK(store->CheckHasSchema(latest->schema_id));
  return latest;
}

std::string TableContext::BucketDirectory(const List& partition, int32_t bucket) const {
  return Format("{}/{}bucket-{}", data_directory, partitions.DirectoryOf(partition),
                bucket == kPostponedBucket ? "postpone" : std::to_string(bucket));
}

std::string TableContext::IndexPath(const List& partition, const IndexEntry& index) const {
  if (index.external_path) return *index.external_path;
  return Format(
      "{}/{}",
      options.keeps_indexes_with_data ? BucketDirectory(partition, index.bucket) : path + "/index",
      index.file_name);
}

}  // namespace headrace
