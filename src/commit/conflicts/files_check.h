#pragma once

#include "commit/conflicts/requirement_check.h"
#include "metadata/table_change.h"

namespace headrace {

/// Checks FilesAreAsRead. Returns null if the change has no such requirement. The arguments must
/// outlive the check.
CheckPtr MakeFilesCheck(const TableContext& table, const TableChange& change);

}  // namespace headrace
