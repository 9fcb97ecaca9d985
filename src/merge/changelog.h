#pragma once

#include <vector>

#include "merge/sorted_records.h"
#include "options/compaction_options.h"

namespace headrace {

/// The records that tell a streaming reader what a merge has done: `+I` for a new row, `-U` and
/// `+U` for a changed one, and `-D` with the old values for one that is gone. `is_expired` is
/// empty, or marks the merged rows that are dropped for their age.
Result<BatchPtr> ChangelogOf(const MergedRows& merged, const std::vector<bool>& is_expired,
                             const ChangelogOptions& options);

}  // namespace headrace
