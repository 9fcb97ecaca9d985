#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "metadata/manifest_reader.h"
#include "metadata/table_context.h"

namespace headrace {

/// The live files of one snapshot, read a partition at a time. A manifest is read only once a
/// partition within its bounds is asked for, so a small change costs little in a large table.
class PartitionFiles {
 public:
  /// `table` must outlive the result.
  static Result<PartitionFiles> Open(const TableContext& table, const SnapshotFile& snapshot);

  /// Takes the partition as a serialized binary row.
  Result<std::vector<ManifestEntry>> Of(const std::string& partition_row);

 private:
  struct Manifest {
    ManifestFileMeta meta;
    std::vector<ColumnStats> partition_stats;
    std::shared_ptr<const ManifestByPartition> content = nullptr;  // Null until it is needed.
  };

  const TableContext* table_ = nullptr;
  std::vector<Manifest> manifests_;
};

/// The live files of those partitions, which are serialized binary rows.
Result<std::vector<ManifestEntry>> ReadLiveEntriesOf(const TableContext& table,
                                                     const SnapshotFile& snapshot,
                                                     const std::set<std::string>& partitions);

}  // namespace headrace
