#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "headrace/snapshot.h"
#include "metadata/table_context.h"

namespace headrace {

/// Table::ListSnapshots states the contract.
Result<std::vector<Snapshot>> ListSnapshots(const TableContext& table);

/// The snapshots that have not expired, the oldest first.
Result<std::vector<StoredSnapshot>> ReadHistory(const MetadataStore& store);

/// Is asked before a snapshot is discarded, and may refuse with an error.
using MayDiscard = std::function<Status(const SnapshotFile&)>;

/// Takes back the latest snapshot again and again, until `target` is the latest. If the history
/// lacks `target`, that takes the place of all of it. Returns how many snapshots were discarded.
///
/// REQUIRES: a tag or another branch keeps the files of `target`.
Result<int64_t> RewindTo(const TableContext& table, const StoredSnapshot& target,
                         const MayDiscard& may_discard = {});

/// Deletes the long-lived changelogs from `first_id` on.
Status DeleteChangelogsFrom(MetadataStore& store, int64_t first_id);

}  // namespace headrace
