#pragma once

#include <set>
#include <vector>

#include "format/orc/file_layout.h"
#include "headrace/types.h"

namespace headrace {

/// The columns of a file that belongs to no table, each with the Paimon type that holds all of its
/// values but for nanoseconds. Text has no length, and timestamps have microseconds.
Result<std::vector<DataField>> ColumnsOfForeignOrc(const OrcFile& file);

/// `type` with nanoseconds for each timestamp but those in `far_leaves`, and with a zone for all
/// if `are_instants`. Its leaves are numbered from `next_leaf`, which is advanced past them.
DataType WithFinestTimestamps(const DataType& type, const std::set<int>& far_leaves,
                              bool are_instants, int& next_leaf);

}  // namespace headrace
