#pragma once

#include <cstdint>
#include <functional>

#include "base/pod_vector.h"
#include "columns/conform.h"

namespace headrace {

/// Those rows of a batch, in that order. They must all exist.
Result<BatchPtr> TakeBatchRows(const arrow::RecordBatch& batch, PodVector<int64_t> rows);

/// The rows of a batch for which `keeps`.
Result<BatchPtr> KeepRows(const BatchPtr& batch, const std::function<bool(int64_t)>& keeps);

}  // namespace headrace
