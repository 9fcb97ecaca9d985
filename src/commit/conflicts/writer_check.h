#pragma once

#include "commit/conflicts/overtaking.h"
#include "commit/conflicts/requirement_check.h"

namespace headrace {

/// Checks NoOtherWriter, OneWriterEach, HashIndexRemains and KeysHaveOneBucket. What a rebase can
/// mend goes to `overtaking`, and does not fail the check. Returns null if the change has no such
/// requirement. The arguments must outlive the check.
CheckPtr MakeWriterCheck(const TableContext& table, const TableChange& change,
                         Overtaking& overtaking);

}  // namespace headrace
