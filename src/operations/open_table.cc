#include "operations/open_table.h"

#include <memory>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "metadata/external_paths.h"
#include "metadata/nested_tables.h"
#include "options/option_checks.h"
#include "options/secrets.h"
#include "schema/schema_comparison.h"

namespace headrace {

Result<TablePtr> OpenTable(TableHome home) {
  const TableDirectory& directory = home.directory;
  ARROW_RETURN_NOT_OK(CheckIsNoBranchDirectory(directory.storage(), directory.path));
  const std::shared_ptr<MetadataStore> store = home.catalog->StoreOf(directory, kMainBranch);
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> id, store->LatestSchemaId());
  if (!id) {
    if (const auto named = BranchOfTable::NamedBy(FileNameOf(directory.path))) {
      home.directory.path = Format("{}/{}", ParentOf(directory.path), named->table);
      ARROW_ASSIGN_OR_RAISE(const TablePtr table, OpenTable(std::move(home)));
      return OnBranch(table, named->branch);
    }
    ARROW_RETURN_NOT_OK(CheckIsNoBranchOrSystemTable(FileNameOf(directory.path)));
    return Error(ErrorKind::kTableNotFound, "there is no table at {}", directory.path);
  }
  ARROW_ASSIGN_OR_RAISE(TableSchema schema, store->ReadSchema(*id));
  if (*id == 0) {
    home.created_millis = schema.time_millis;
  } else if (home.catalog->IdInCatalog().empty()) {
    ARROW_ASSIGN_OR_RAISE(home.created_millis, store->TimeOfFirstSchema());
  }
  return TableContext::Make(std::move(home), kMainBranch, {std::move(schema)});
}

Result<TablePtr> OnBranch(const TablePtr& table, std::string_view name) {
  if (Trim(name).empty())
    return Error(ErrorKind::kInvalidArgument, "{} cannot be the name of a branch", Quote(name));
  if (BranchNamed(name) == table->branch) return table;
  ARROW_ASSIGN_OR_RAISE(const TablePtr branch, table->OpenBranch(BranchNamed(name)));
  return WithOverrides(branch, table->overrides);
}

Result<TablePtr> OnBranchAmong(const TablePtr& table, Options options) {
  const std::optional<std::string> name = TakeBranchOption(options);
  return name ? OnBranch(table, *name) : table;
}

Result<TablePtr> WithOverrides(const TablePtr& table, Options overrides) {
  if (const std::optional<std::string> name = TakeBranchOption(overrides)) {
    ARROW_ASSIGN_OR_RAISE(const TablePtr branch, OnBranch(table, *name));
    return WithOverrides(branch, std::move(overrides));
  }
  if (overrides.empty()) return table;
  ARROW_RETURN_NOT_OK(CheckHoldNoSecret(overrides));
  ARROW_RETURN_NOT_OK(CheckOverrides(table->options.settings, overrides));

  // An override that only repeats the stored value is dropped, so that it does not outlast that
  // value.
  SchemaInUse use = *table;
  for (const auto& [key, value] : overrides) use.overrides[key] = value;
  std::erase_if(use.overrides, [&](const auto& option) {
    const auto stored = use.schema.options.find(option.first);
    return stored != use.schema.options.end() && stored->second == option.second;
  });
  ARROW_ASSIGN_OR_RAISE(TablePtr copy, table->With(std::move(use)));

  if (const auto key = ChangedMergeOption(table->EffectiveSchema(), copy->EffectiveSchema())) {
    return Error(ErrorKind::kInvalidArgument,
                 "option {} decides how this table's stored rows merge, and cannot be overridden",
                 Quote(*key));
  }
  const FilePlaces& before = table->options.places;
  const FilePlaces& after = copy->options.places;
  if (after.external_paths != before.external_paths ||
      after.uses_external_paths != before.uses_external_paths)
    ARROW_RETURN_NOT_OK(ExternalPaths::CheckAreInNoOtherTable(*copy));
  return copy;
}

Result<TablePtr> WithLimits(const TableContext& table, int32_t thread_count,
                            std::optional<int64_t> buffer_bytes) {
  if (thread_count < 1 || buffer_bytes.value_or(1) < 1)
    return Error(ErrorKind::kInvalidArgument, "the limits on threads and memory must be positive");
  TableHome home = table.home();
  ARROW_ASSIGN_OR_RAISE(home.directory.environment.pool, WorkerPool::Shared(thread_count));
  SchemaInUse use = table;
  if (buffer_bytes)
    ARROW_RETURN_NOT_OK(CapWriteBuffer(table.options.settings, *buffer_bytes, use.overrides));
  return TableContext::Make(std::move(home), table.branch, std::move(use));
}

}  // namespace headrace
