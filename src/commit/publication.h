#pragma once

#include <optional>
#include <string>

#include "metadata/snapshot_store.h"

namespace headrace {

/// Creates a snapshot if its id is free, and settles what the storage leaves open. kPublished then
/// means that it is durable and part of the table's history, and kAlreadyExists that it is neither.
/// `own_file` is a data file that this snapshot is the first to have, if there is one.
PublishResult PublishSnapshot(const TableContext& table, const SnapshotFile& snapshot,
                              const std::optional<std::string>& own_file);

}  // namespace headrace
