// A canonical array has a place for each null, which a column of mostly nulls pays for in every
// pass. A packed array has only a validity bitmap and, as its one child, the values that are not
// null. It is made just before a file is encoded, for formats that store no nulls either. It is
// always the child of a struct, and so is never sliced itself.
#pragma once

#include <cstdint>
#include <memory>

#include <arrow/type_fwd.h>

#include "columns/layouts.h"

namespace headrace {

ArrowTypePtr PackedType(const ArrowTypePtr& value_type);

bool IsPacked(const arrow::ArrayData& array);

/// `type` is a PackedType. `values` is canonical, has no nulls, and has a value for each set bit.
std::shared_ptr<arrow::ArrayData> MakePacked(ArrowTypePtr type, int64_t length,
                                             std::shared_ptr<arrow::Buffer> validity,
                                             std::shared_ptr<arrow::ArrayData> values);

/// How many values a packed array has before `position`. It counts them each time.
int64_t PackedValuesBefore(const arrow::ArrayData& packed, int64_t position);

}  // namespace headrace
