#pragma once

#include <optional>
#include <set>
#include <string>

#include "headrace/maintenance.h"
#include "metadata/prepared_change.h"
#include "write/write_request.h"

namespace headrace {

/// Moves the records that wait in postponed buckets to real ones, in the order of their arrival, as
/// one snapshot. A partition that has real buckets keeps their number. If `partitions` is set, it
/// names the only ones to look at, as serialized binary rows.
Result<CompactionSummary> PlacePostponedRecords(
    const TableContext& table, const std::optional<std::set<std::string>>& partitions,
    const InterruptCheck& interrupt_check);

/// A writer gives a new postponed partition one real bucket, since it cannot know how many rows
/// will come. This spreads the files of each such partition that needs more.
///
/// The changes are those of one writer, which had that `request`, and nobody else has seen them.
/// After a failure they name the files that are left to delete.
Status SpreadNewPartitions(NewChanges& changes, const WriteRequest& request);

}  // namespace headrace
