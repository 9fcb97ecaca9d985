// The files that writers handed over, on their way into a snapshot or out of the table.
#pragma once

#include "metadata/bucket_increment.h"

namespace headrace {

/// Checks that each is there, and syncs what a writer leaves to the commit: their directories.
Status MakeFilesDurable(const TableContext& table, const IncrementViews& increments);

/// But for those that are the user's.
Status DeleteFiles(const TableContext& table, const IncrementViews& increments);

}  // namespace headrace
