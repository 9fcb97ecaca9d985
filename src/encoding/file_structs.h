// Hugging Face keeps an image, a sound or any other file as a struct of its `bytes` and its `path`.
// A blob column takes such structs, alone or in a list.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/error.h"
#include "headrace/types.h"

namespace headrace {

/// Binary for a file struct, a list of binary for a list of them, and otherwise `type` itself.
std::shared_ptr<arrow::DataType> WithFilesAsBinary(const std::shared_ptr<arrow::DataType>& type);

/// Replaces the file structs in those columns of `rows` that hold blobs in `table`. A struct stands
/// for its bytes, whatever they look like. Without bytes it stands for BlobOfCellPath of its path,
/// which starts at `directory` if it is relative, and without a path too it is null.
/// Returns null if no column has file structs.
Result<std::shared_ptr<arrow::RecordBatch>> WithFilesAsBlobs(const arrow::RecordBatch& rows,
                                                             const std::vector<DataField>& table,
                                                             const std::string& directory = "");

/// A path or URL that a cell gives, as it is, or from `directory` if it is relative.
std::string LocationOf(std::string_view cell, const std::string& directory);

}  // namespace headrace
