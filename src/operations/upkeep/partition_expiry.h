#pragma once

#include <string>
#include <vector>

#include "metadata/table_context.h"

namespace headrace {

/// Names of partitions, as Partition::name spells them.
struct PartitionExpiry {
  std::vector<std::string> expired;
  std::vector<std::string> undated;  ///< Those whose age cannot be told.
};

/// Drops the partitions that are older than `partition.expiration-time`, in one snapshot.
Result<PartitionExpiry> ExpirePartitions(const TableContext& table, bool dry_run,
                                         const InterruptCheck& interrupt_check);

}  // namespace headrace
