// What is left of deleted rows once their data files are compacted: their blobs in packs that other
// rows still need, and their values in the statistics that manifests keep of removed files.
#pragma once

#include <vector>

#include "headrace/compaction.h"
#include "maintenance/compaction/context.h"

namespace headrace {

/// Whether rows may have been deleted since the manifests were last written anew.
Result<bool> MayHaveTracesOfDeletes(const TableContext& table);

/// With a primary key: copies the live blobs out of the packs that also have others, and rewrites
/// the files that point into those packs.
Result<std::vector<BucketCompaction>> RepackBlobs(const CompactionContext& context);

/// Commits a snapshot whose manifests have only live files, unless the latest is such a one.
Result<CompactionSummary> RewriteManifests(const TableContext& table,
                                           const InterruptCheck& interrupt_check);

}  // namespace headrace
