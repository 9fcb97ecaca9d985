#pragma once

#include <vector>

#include "format/file_reader.h"

namespace headrace {

/// Gives the variants that a Parquet file holds shredded, at any depth of the requested `columns`,
/// as whole ones. If there are none, it returns `rows` itself.
Result<FileRows> WithWholeVariants(FileRows rows, const std::vector<DataField>& columns);

}  // namespace headrace
