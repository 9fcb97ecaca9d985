#pragma once

#include <vector>

#include "headrace/compaction.h"
#include "maintenance/compaction/context.h"

namespace headrace {

/// Compacts a table without a primary key. It joins small files, and rewrites those with deleted
/// rows. In a dry run the results only name the files that would be removed.
Result<std::vector<BucketCompaction>> CompactAppendTable(CompactionContext& context,
                                                         const CompactOptions& options);

}  // namespace headrace
