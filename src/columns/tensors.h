// Arrow's tensors, brought to the layouts that a table's columns take.
#pragma once

#include <cstdint>
#include <memory>

#include <arrow/type_fwd.h>

#include "headrace/error.h"
#include "types/tensor_type.h"

namespace headrace {

/// The storage of `tensors`, with the elements of each in the row-major order of its logical shape.
/// Both functions fail with a CapacityError as ToPlainLayout does.
Result<std::shared_ptr<arrow::Array>> FlatTensors(const arrow::ExtensionArray& tensors,
                                                  const TensorType& type, int64_t max_bytes);

/// If `array` holds tensors and `target` is made of lists that can keep their shape, the tensors as
/// one level of lists for each logical axis. Otherwise `array` itself.
Result<std::shared_ptr<arrow::Array>> NestTensors(const std::shared_ptr<arrow::Array>& array,
                                                  const arrow::DataType& target, int64_t max_bytes);

}  // namespace headrace
