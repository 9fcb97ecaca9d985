// The small files of remote tables' `manifest/` directories that this process has lately read or
// written. Each commit starts from the manifest lists of the one before, and each request for one
// costs tens of milliseconds. Such a file never changes and no other ever has its name, so a copy
// is never wrong, though the file may be gone.
#pragma once

#include <memory>
#include <string>

#include "metadata/table_directory.h"

namespace headrace {

/// The bytes of a manifest, a manifest list or an index manifest.
Result<std::shared_ptr<arrow::Buffer>> ReadManifestBytes(const TableDirectory& table,
                                                         const std::string& path);

/// The table's environment, but the files that are created through it are remembered until they are
/// deleted through it.
Environment EnvironmentForManifests(const TableDirectory& table);

/// For those who need to know that the table's files are there and whole.
void ForgetRecentManifests(const TableDirectory& table);

}  // namespace headrace
