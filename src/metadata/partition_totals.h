// Counts the rows, files and bytes of partitions, from their manifests alone.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "headrace/partition.h"
#include "metadata/index_manifest.h"
#include "metadata/manifest.h"
#include "metadata/table_context.h"

namespace headrace {

/// Partition::name. A directory may have a date as its number of days, which this spells out.
std::string PartitionName(const PartitionPaths& paths, const List& values);

/// Partitions by their serialized binary rows.
using PartitionTotals = std::map<std::string, Partition>;

/// The partitions of some live files. `indexes` must have the deletion vectors of those files.
Result<PartitionTotals> PartitionsOfFiles(const TableContext& table,
                                          const std::vector<ManifestEntry>& entries,
                                          const std::vector<IndexEntry>& indexes);

/// The partitions that have a file in the snapshot.
Result<PartitionTotals> PartitionsIn(const TableContext& table, const SnapshotFile& snapshot);

/// Table::ListPartitions states the contract.
Result<std::vector<Partition>> ListPartitions(const TableContext& table);

/// Pairs each partition with the rows that take its place, and sorts them by name. `new_row_counts`
/// is by serialized binary row too.
std::vector<ReplacedPartition> Replacements(PartitionTotals replaced,
                                            const std::map<std::string, int64_t>& new_row_counts);

}  // namespace headrace
