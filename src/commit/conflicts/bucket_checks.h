// The checks of requirements on whole buckets. Each function returns null if the change has no such
// requirement, and its arguments must outlive the check.
#pragma once

#include <string_view>

#include "commit/conflicts/overtaking.h"
#include "commit/conflicts/requirement_check.h"

namespace headrace {

/// Checks BucketCountHolds. A postponed partition may have any count, so there a failure goes to
/// `overtaking` instead.
CheckPtr MakeBucketCountCheck(const TableContext& table, const TableChange& change,
                              Overtaking& overtaking);

/// Checks NoOtherCompaction.
CheckPtr MakeCompactionCheck(const TableContext& table, const TableChange& change);

}  // namespace headrace
