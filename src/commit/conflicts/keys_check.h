#pragma once

#include "commit/conflicts/requirement_check.h"
#include "metadata/table_change.h"

namespace headrace {

/// Checks KeysAreUntouched. Returns null if the change has no such requirement. The arguments must
/// outlive the check.
CheckPtr MakeKeysCheck(const TableContext& table, const TableChange& change);

}  // namespace headrace
