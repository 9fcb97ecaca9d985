// The leaves of a batch are its arrays without children. They are numbered from 0 across all
// columns, depth first, as Parquet numbers its columns.
#pragma once

#include <functional>
#include <memory>

#include <arrow/type_fwd.h>

#include "columns/layouts.h"

namespace headrace {

using LeafData = std::shared_ptr<arrow::ArrayData>;

/// Puts `change(number, leaf)` in the place of each leaf. That must have the same length, and may
/// have another type. The leaf of a dictionary is its values. An error names the column.
Result<std::shared_ptr<arrow::RecordBatch>> ChangeLeaves(
    const arrow::RecordBatch& batch,
    const std::function<Result<LeafData>(int, const LeafData&)>& change);

/// `type` with other children. REQUIRES: it has as many, and is no union or extension type.
ArrowTypePtr WithChildFields(const ArrowTypePtr& type, const arrow::FieldVector& children);

}  // namespace headrace
