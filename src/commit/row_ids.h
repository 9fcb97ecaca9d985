#pragma once

#include <cstdint>
#include <vector>

#include "metadata/manifest.h"
#include "metadata/prepared_change.h"

namespace headrace {

/// Gives the new files of a table with row tracking their row ids, from `next_row_id` on, and the
/// snapshot's id as their sequence number. Returns the next row id after them.
///
/// The files of updates keep their ids, and a sequence number that is higher. Each other normal
/// file must be followed by its own sidecars, each series in the order of its rows.
int64_t AssignRowIds(std::vector<ManifestEntry>& entries, int64_t snapshot_id, int64_t next_row_id);

/// Copies of published messages, whose files have the numbers that AssignRowIds gave `entries`.
NewChanges WithRowIds(const PreparedChanges& messages, const std::vector<ManifestEntry>& entries);

}  // namespace headrace
