#pragma once

#include <vector>

#include "metadata/manifest.h"
#include "metadata/table_context.h"

namespace headrace {

/// Puts the postponed ones among these files of `snapshot` last, in the order in which their
/// records must be replayed: that of their commits.
///
/// Java goes by the time of creation alone. But that is the wall clock of the writer's zone, so an
/// older row would win after summer time ends, or when it comes from further east. Where snapshots
/// have expired, the manifests give the order. A merge of large ones can upset that, so the time
/// still orders the files of each single writer.
Status SortPostponedByArrival(const TableContext& table, const SnapshotFile& snapshot,
                              std::vector<ManifestEntry>& files);

}  // namespace headrace
