// Compaction of a table with data evolution, which keeps every row id.
//
// Small groups whose ids follow each other become one, and the layers that updates have added
// become one normal file. A deleted row cannot leave its file, since that would move the ids of
// those behind it. So it keeps its place and its mark in the deletion vector, and its values are
// replaced with blanks.
#pragma once

#include <vector>

#include "headrace/compaction.h"
#include "maintenance/rewrite/file_output.h"

namespace headrace {

/// Deals a bucket's groups into stretches, each of which could become one group.
std::vector<std::vector<StoredGroup>> StretchesOfGroups(const CompactionContext& context,
                                                        const StoredBucket& bucket);

/// Compacts one stretch, if that is worth it.
Status CompactGroups(FileOutput& output, const std::vector<StoredGroup>& groups,
                     const CompactOptions& options);

}  // namespace headrace
