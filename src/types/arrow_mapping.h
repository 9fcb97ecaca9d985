#pragma once

#include <memory>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/types.h"

namespace headrace {

/// The one Arrow type that holds `type` inside Headrace. Arrays of such types are "canonical".
/// Users see the same types, but for BLOB; Schema::ToArrow gives theirs.
std::shared_ptr<arrow::DataType> ToArrowType(const DataType& type);

std::shared_ptr<arrow::Schema> ToArrowSchema(const std::vector<DataField>& fields);

}  // namespace headrace
