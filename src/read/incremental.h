#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "read/scan.h"
#include "read/split_change.h"

namespace headrace {

struct PlannedSplits {
  int64_t snapshot_id = 0;  ///< The snapshot that they are of, or end at. 0 stands for none.
  Splits splits = {};
};

/// Plans a read of what came between two states of the view's table, as Java's batch reads do.
/// Changes that are not of those `kinds` may be left out.
///
/// The modes kDelta and kChangelog give what each snapshot in the range has stored, and so skip
/// overwrites. That is logged as a warning. kDiff compares the two ends, and reads nothing between.
/// It is refused if one of the `needed_fields` has taken the name of a column that the start has.
Result<PlannedSplits> PlanIncremental(const TableView& view, const std::optional<Filter>& filter,
                                      const std::vector<DataField>& needed_fields,
                                      const IncrementalRange& given, RowKindSet kinds);

}  // namespace headrace
