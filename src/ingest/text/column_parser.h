#pragma once

#include <span>

#include "columns/layouts.h"
#include "headrace/types.h"
#include "ingest/infer/notation.h"
#include "ingest/text/cell.h"
#include "ingest/text/faults.h"

namespace headrace {

/// Refuses a column that text cannot fill.
Status CheckTakesText(const DataField& field);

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
