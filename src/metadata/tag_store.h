#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "metadata/snapshot_store.h"

namespace headrace {

/// The `tag/` directory of a table. A tag is a copy of a snapshot's file, and outlives that.
class TagStore {
 public:
  /// `table` must outlive the store.
  explicit TagStore(const TableContext& table)
      : table_(&table), directory_(table.metadata_path + "/tag") {}

  /// Durable, and only if the name is free. Java's jobs delete it once `lifetime_millis` are over.
  Status Create(std::string_view name, int64_t snapshot_id,
                std::optional<int64_t> lifetime_millis) const;

  /// These fail with kTagNotFound if there is none of that name.
  Result<SnapshotFile> Read(std::string_view name) const;
  Status Delete(std::string_view name) const;

  /// Sorted.
  Result<std::vector<std::string>> Names() const;

 private:
  Result<std::string> PathOf(std::string_view name) const;
  Result<std::string> ExistingPathOf(std::string_view name) const;

  const TableContext* table_;
  std::string directory_;
};

}  // namespace headrace
