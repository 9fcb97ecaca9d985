#pragma once

#include <span>

#include "columns/layouts.h"
#include "headrace/types.h"
#include "ingest/infer/notation.h"
#include "ingest/text/cell.h"
#include "ingest/text/faults.h"

namespace headrace {

/// Parses cells as a scalar type, and adds a fault for each that is no value of it. A FLOAT or
/// DOUBLE gets the nearest value, and any other type the exact one. Bytes are in hexadecimal.
Result<ArrayPtr> ParseScalars(std::span<const Cell> cells, const DataType& type,
                              const Notation& notation, Faults& faults);

/// "'x' is not a value of INT".
std::string NoValueOf(const DataType& type, const Cell& cell);

}  // namespace headrace
