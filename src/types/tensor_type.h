// Arrow's two tensor types keep the elements of a tensor in one flat list, and its shape apart.
// Paimon has no such type, so a table holds a tensor as one ARRAY for each of its axes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/error.h"

namespace headrace {

struct TensorType {
  /// Gives nothing for a type that is no tensor. Refuses a shape or permutation that is unsound.
  static Result<std::optional<TensorType>> Of(const arrow::DataType& type);

  size_t rank() const { return permutation.size(); }
  /// Whether the flat list alone would lose the shape. Otherwise it stands for the tensor.
  bool needs_nesting() const;

  std::shared_ptr<arrow::Field> element;
  /// The lengths of the axes as they lie in memory, or nothing if each tensor has its own.
  std::optional<std::vector<int64_t>> shape;
  /// The logical axis i is the axis permutation[i] in memory.
  std::vector<int64_t> permutation;
};

}  // namespace headrace
