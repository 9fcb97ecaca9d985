#pragma once

#include <optional>

#include "read/scan.h"
#include "read/split_change.h"

namespace headrace {

/// Plans a read of what came between two states of the view's table, as Java's batch reads do.
/// Changes that are not of those `kinds` may be left out.
///
/// The modes kDelta and kChangelog give what each snapshot in the range has stored, and so skip
/// overwrites. That is logged as a warning. kDiff compares the two ends, and reads nothing between.
Result<Splits> PlanIncremental(const TableView& view, const std::optional<Filter>& filter,
                               const IncrementalRange& given, RowKindSet kinds);

}  // namespace headrace
