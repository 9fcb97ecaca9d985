#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "encoding/partition_path.h"
#include "metadata/index_manifest.h"
#include "metadata/metadata_store.h"
#include "options/table_options.h"
#include "schema/table_schema.h"

namespace headrace {

class ManifestCache;
struct TableContext;
using TablePtr = std::shared_ptr<const TableContext>;

/// A schema, and what one handle makes of it.
struct SchemaInUse {
  TableSchema schema;      ///< The schema as it is stored, or is to be stored.
  Options overrides = {};  ///< The caller's options, which are never stored.
  /// If false, the first commit stores the schema, and so creates or alters the table.
  bool is_schema_stored = true;
};

/// One branch of one table under one schema: what its readers, writers and committers start from.
/// It never changes once it is made, and every context that is derived from it keeps its branch.
struct TableContext : TableDirectory, SchemaInUse {
  static Result<TablePtr> Make(TableHome home, std::string_view branch, SchemaInUse schema);

  /// The same branch under another schema, or with other overrides.
  Result<TablePtr> With(SchemaInUse other) const;
  /// The same branch under its latest schema. If that is a newer one, only the overrides of
  /// Headrace's own options carry over.
  Result<TablePtr> UnderLatestSchema() const;
  /// A context whose reads show the latest rows of this branch, whatever its `scan.*` options say.
  TablePtr ShowingLatestRows() const;

  /// Every branch of the table but this one. If this is not the main branch, kMainBranch is first.
  Result<std::vector<std::string>> BranchNames() const;
  /// Any branch of the table, under its own latest schema. Fails with kBranchNotFound.
  Result<TablePtr> OpenBranch(std::string_view name) const;

  TableHome home() const { return {*this, catalog, created_millis}; }
  bool has_primary_key() const { return !schema.primary_keys.empty(); }
  /// The schema with the overrides among its options, as users see it.
  Schema EffectiveSchema() const;

  /// Fails with kCommitConflict if the table was dropped or renamed, and another has its name. A
  /// table that is just gone, or damaged, passes.
  Status CheckIsNotReplaced() const;
  /// The error of that check.
  Status Replaced() const;

  /// The store's latest snapshot. Fails with kCorruptTable if the schema of that snapshot is lost.
  Result<std::optional<SnapshotFile>> LatestSnapshot() const;

  std::string branch_directory() const { return BranchDirectory(branch); }
  std::string BucketDirectory(const List& partition, int32_t bucket) const;
  std::string IndexPath(const List& partition, const IndexEntry& index) const;

  std::shared_ptr<const TableCatalog> catalog;
  std::optional<int64_t> created_millis;  ///< As in TableHome.
  std::string branch;
  std::shared_ptr<MetadataStore> store;
  TableOptions options;
  PartitionPaths partitions;
  std::string data_directory;
  std::shared_ptr<ManifestCache> manifest_cache;
};

}  // namespace headrace
