#pragma once

#include <vector>

#include "metadata/manifest_writer.h"
#include "options/job_options.h"

namespace headrace {

/// Returns manifests of the same live files in the same order, fewer of them if that is due or
/// `merges_all`. The owners of new ones are added to `owners`.
Result<std::vector<ManifestFileMeta>> MergeManifests(const TableContext& table,
                                                     const CommitOptions& options,
                                                     std::vector<ManifestFileMeta> manifests,
                                                     bool merges_all, ManifestWriter& writer,
                                                     std::vector<PendingFile>& owners);

}  // namespace headrace
