#pragma once

#include <optional>
#include <span>
#include <vector>

#include "columns/layouts.h"
#include "headrace/types.h"
#include "ingest/cell.h"
#include "ingest/faults.h"
#include "ingest/infer/notation.h"
#include "ingest/name_index.h"

namespace headrace {

/// Refuses a column that text cannot fill.
Status CheckTakesText(const DataField& field);

/// Splits JSON objects into a column of cells for each name. One that no object has stays empty.
/// `known` ends the fault of an unknown name, as in "column 'x' is not in the table". With a
/// `whole_column`, that gets each object itself, and so unknown names are no faults.
std::vector<Cells> SplitObjects(std::span<const Cell> objects, const NameIndex& names,
                                std::string_view known, Unescaped& unescaped, Faults& faults,
                                std::optional<size_t> whole_column = {});

/// How many values a null of `type` takes in memory: one, and those of its fields or its vector.
int64_t WidthOf(const DataType& type);

/// Parses cells as any type, where nested values are JSON. The array holds nothing of use if faults
/// were added. Nulls, lengths and precisions are left for the writer to check.
///
/// The width of each item of an array or map is taken from `values_left`. If that runs out, the
/// result is a CapacityError.
Result<ArrayPtr> ParseColumn(std::span<const Cell> cells, const DataType& type,
                             const Notation& notation, Faults& faults, int64_t& values_left);

}  // namespace headrace
