#pragma once

#include <arrow/type_fwd.h>

#include "columns/layouts.h"

namespace headrace {

/// Puts shredded variants together again, as a canonical VARIANT array with the nulls of `stored`.
/// Rows that are null in `visible`, an array of the same length, are not looked at. Each variant
/// keeps its metadata. Fails with kCorruptTable if the columns break the specification.
Result<ArrayPtr> AssembleVariants(const arrow::StructArray& stored, const arrow::Array& visible);

}  // namespace headrace
