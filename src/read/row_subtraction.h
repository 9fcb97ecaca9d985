// A delete or an update of an append table may rewrite a file, and most rows of the old one are
// then in the new one too. Such rows have no key or position to be paired by, so they are paired by
// a hash of all their values. The hash has 128 bits and a random key.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "headrace/row_kind.h"
#include "read/column_source.h"
#include "read/file_group.h"

namespace headrace {

/// Scans the rows of `groups`, less one for each equal row of `others`. It gives those columns and
/// then `kind`. Hashes that do not fit in memory go to a temporary file. Both spans must outlive
/// the scan.
std::unique_ptr<ColumnSource> ScanSubtraction(const ScanContext& context,
                                              std::span<const FileGroup> groups,
                                              std::span<const FileGroup> others,
                                              const std::vector<int>& columns, RowKind kind);

}  // namespace headrace
