#pragma once

#include <cstdint>
#include <functional>

#include "columns/layouts.h"
#include "headrace/types.h"

namespace headrace {

/// Returns `conform(input)`, where `input` holds a user's values for `field`. If that fails, the
/// error names the column, and the first row and value that fail. Rows count from
/// `first_row_number`. A CapacityError asks for fewer rows at once.
Result<ArrayPtr> ConformOrNameRow(const ArrayPtr& input, const DataField& field,
                                  int64_t first_row_number,
                                  const std::function<Result<ArrayPtr>(const ArrayPtr&)>& conform);

}  // namespace headrace
