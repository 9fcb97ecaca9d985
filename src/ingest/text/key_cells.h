#pragma once

#include <span>

#include "headrace/types.h"
#include "ingest/infer/notation.h"
#include "ingest/text/cell.h"
#include "ingest/text/faults.h"

namespace headrace {

/// Adds a fault for each cell of a numeric primary key that says more than its number does, as 007,
/// 1e5 and 345.10 may. Stored as that number, it would replace the row of 7, 100000 or 345.1.
void CheckKeyCells(std::span<const Cell> cells, const DataType& type, const Notation& notation,
                   Faults& faults);

}  // namespace headrace
