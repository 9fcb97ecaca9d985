#pragma once

#include <map>
#include <string>
#include <vector>

#include "headrace/partition.h"
#include "metadata/table_context.h"

namespace headrace {

/// The partitions that have a file in the snapshot, by their serialized binary rows.
Result<std::map<std::string, Partition>> PartitionsIn(const TableContext& table,
                                                      const SnapshotFile& snapshot);

/// Table::ListPartitions states the contract.
Result<std::vector<Partition>> ListPartitions(const TableContext& table);

}  // namespace headrace
