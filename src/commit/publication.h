#pragma once

#include <optional>
#include <string>

#include "metadata/snapshot_store.h"

namespace headrace {

/// By what a snapshot is known among its neighbours.
struct Lineage {
  std::string base_delta_list;          ///< Of the snapshot that it builds on, if any.
  std::optional<std::string> own_file;  ///< A data file that it is the first to have.
};

/// Creates a snapshot if its id is free, and settles what the storage leaves open. kPublished then
/// means that it is durable and part of the table's history, and kAlreadyExists that it is neither.
PublishResult PublishSnapshot(const TableContext& table, const SnapshotFile& snapshot,
                              const Lineage& lineage);

}  // namespace headrace
