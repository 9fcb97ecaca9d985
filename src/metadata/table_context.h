#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "encoding/partition_path.h"
#include "io/environment.h"
#include "types/table_schema.h"

namespace headrace {

/// One table under one schema: what its readers, writers and committers all start from.
struct TableContext {
  static Result<std::shared_ptr<TableContext>> Make(Location location, TableSchema schema);

  Storage& storage() const { return *environment.storage; }

  std::string SnapshotDirectory() const { return path + "/snapshot"; }
  std::string ManifestDirectory() const { return path + "/manifest"; }
  std::string ManifestPath(std::string_view name) const;
  std::string BucketDirectory(const List& partition, int32_t bucket) const;

  Environment environment;
  std::string path;
  TableSchema schema;
  PartitionPaths partitions;
  std::string data_directory;
  /// The schema is not stored yet. The first commit stores it, and so creates the table.
  bool awaits_creation = false;
};

}  // namespace headrace
