// Users' files as blobs. Rows carry descriptors of them, so the writer streams each file and never
// looks into its content.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ingest/input_file.h"

namespace headrace {

inline constexpr const char* kContentColumn = "content";

/// A row for each file at any depth, sorted by path: its `path` in the folder, `size` and content.
std::shared_ptr<InputRows> OpenFolderRows(const std::string& directory);

/// Those of `columns` that are text name files or URLs. Relative paths start at `directory`.
std::shared_ptr<InputRows> WithPathsAsBlobs(std::shared_ptr<InputRows> rows,
                                            const std::vector<std::string>& columns,
                                            const std::string& directory);

}  // namespace headrace
