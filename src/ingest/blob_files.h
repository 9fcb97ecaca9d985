// Users' files as blobs. Rows carry descriptors of them, so the writer streams each file and never
// looks into its content.
#pragma once

#include <string>
#include <vector>

#include "columns/conform.h"

namespace headrace {

/// `fields`, with those of `columns` that hold one blob as the text of its path.
std::vector<DataField> WithBlobsAsPaths(std::vector<DataField> fields,
                                        const std::vector<std::string>& columns);

/// Turns the text in those `columns` into blobs of the files or URLs that it names, and the file
/// structs in any blob column of `table` into blobs too. Relative paths start at `directory`.
Result<BatchPtr> WithPathsAsBlobs(BatchPtr rows, const std::vector<DataField>& table,
                                  const std::vector<std::string>& columns,
                                  const std::string& directory);

}  // namespace headrace
