#pragma once

#include <memory>
#include <vector>

#include "read/column_source.h"
#include "read/split_change.h"

namespace headrace {

/// Scans the changes that `groups` make: those columns, and then the kind of each row. A `-U` is
/// in one batch with its `+U`. `groups` and `change` must outlive the scan.
Result<std::unique_ptr<ColumnSource>> ScanChanges(const ScanContext& context,
                                                  const std::vector<FileGroup>& groups,
                                                  const SplitChange& change,
                                                  const std::vector<int>& columns);

}  // namespace headrace
