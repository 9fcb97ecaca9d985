#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/last_parsed.h"
#include "io/storage.h"
#include "schema/table_schema.h"

namespace headrace {

/// The `schema/` directory of one branch. MetadataStore states the contracts.
class SchemaDirectory {
 public:
  /// `storage` must outlive this.
  SchemaDirectory(Storage& storage, const std::string& branch_path)
      : storage_(&storage), branch_path_(branch_path), path_(branch_path + "/schema") {}

  Result<std::vector<int64_t>> Ids() const;
  /// Fails with kCorruptTable if there is no schema, but there are snapshots or manifests.
  Result<std::optional<int64_t>> LatestId() const;
  Status CheckExists(int64_t id) const;
  Result<TableSchema> Read(int64_t id) const;
  Result<bool> Publish(const TableSchema& schema) const;
  Status Delete(int64_t id) const;
  /// For a new branch. The first of the `schemas` is written last, and makes the branch whole.
  Status Fill(const std::vector<TableSchema>& schemas) const;

  /// Makes every schema that can be seen durable.
  Status Sync() const { return storage_->SyncDirectory(path_); }

 private:
  std::string PathOf(int64_t id) const;

  Storage* storage_;
  std::string branch_path_;
  std::string path_;
  mutable LastParsed<TableSchema> last_read_;  // Each commit reads its own schema again.
};

}  // namespace headrace
