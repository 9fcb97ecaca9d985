#pragma once

#include <vector>

#include "columns/conform.h"
#include "columns/row_limits.h"
#include "merge/merge_rules.h"

namespace headrace {

/// Refuses rows, which may be sparse, that were read from a table's files, and that its new files
/// could not hold. `rules` is null without a primary key, and `limits` has an entry for each of
/// `fields`.
Status CheckStoredValuesFit(const BatchPtr& rows, const std::vector<DataField>& fields,
                            const std::vector<RowLimits>& limits, const MergeRules* rules);

}  // namespace headrace
