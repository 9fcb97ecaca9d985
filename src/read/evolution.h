#pragma once

#include <memory>
#include <vector>

#include "headrace/types.h"
#include "types/layouts.h"

namespace headrace {

/// The field with that id, or null.
const DataField* FindFieldById(const std::vector<DataField>& fields, int32_t id);

/// Shows a canonical array that was stored as `stored` as the `wanted` type of a later schema,
/// whose Arrow type is `target`. ROW fields are followed by id at any depth, and new ones are null.
/// A changed scalar type is refused.
Result<ArrayPtr> EvolveArray(const ArrayPtr& array, const DataType& stored, const DataType& wanted,
                             const std::shared_ptr<arrow::DataType>& target);

}  // namespace headrace
