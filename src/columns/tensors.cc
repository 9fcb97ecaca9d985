#include "columns/tensors.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/extension_type.h>

#include "base/error.h"
#include "base/pod_vector.h"
#include "columns/layouts.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

using Numbers = std::vector<int64_t>;

Status Unclear(std::string_view fault) {
  return Error(ErrorKind::kInvalidData,
               "{}; give the tensors in row-major order, as numpy.ascontiguousarray does", fault);
}

// pyarrow's from_numpy_ndarray records the inverse of the permutation that Arrow specifies.
Status DisputedPermutation() {
  return Unclear("Arrow's libraries disagree on what the tensors' permutation means");
}

Status TooManyElements() { return Status::CapacityError("too many elements at once"); }

int64_t MaxIndexCount(int64_t max_bytes) { return max_bytes / int64_t{sizeof(int64_t)}; }

// For each element in logical row-major order, its position in memory. `shape` is that in memory.
Numbers PositionsOf(const Numbers& shape, const Numbers& permutation) {
  if (std::ranges::count(shape, 0) > 0) return {};
  Numbers strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), int64_t{1},
                      std::multiplies());
  Numbers positions = {0};
  for (const int64_t axis : permutation) {
    for (const int64_t start : std::exchange(positions, {})) {
      for (int64_t i = 0; i < shape[axis]; ++i) positions.push_back(start + (i * strides[axis]));
    }
  }
  return positions;
}

Numbers InverseOf(const Numbers& permutation) {
  Numbers inverse(permutation.size());
  for (int64_t i = 0; i < std::ssize(permutation); ++i) inverse[permutation[i]] = i;
  return inverse;
}

Numbers LogicalShapeOf(const Numbers& shape, const Numbers& permutation) {
  Numbers logical;
  for (const int64_t axis : permutation) logical.push_back(shape[axis]);
  return logical;
}

Result<ArrayPtr> TakeElements(const arrow::Array& elements, PodVector<int64_t> positions) {
  const auto count = static_cast<int64_t>(positions.size());
  return arrow::compute::Take(elements, arrow::Int64Array(count, positions.Release()));
}

// Copies nothing, unless the tensors are permuted.
Result<ArrayPtr> NestFixedTensors(const arrow::ExtensionArray& tensors, const TensorType& type,
                                  const Numbers& stored_shape, int64_t max_bytes) {
  const Numbers shape = LogicalShapeOf(stored_shape, type.permutation);
  if (shape != LogicalShapeOf(stored_shape, InverseOf(type.permutation)))
    return DisputedPermutation();
  // How many lists each level has, and then how many elements there are.
  Numbers counts = {tensors.length()};
  for (const int64_t length : shape) {
    if (counts.back() > max_bytes) return TooManyElements();
    counts.push_back(counts.back() * length);
  }
  if (counts.back() > max_bytes) return TooManyElements();

  ARROW_ASSIGN_OR_RAISE(const ArrayPtr flat, FlatTensors(tensors, type, max_bytes));
  ARROW_ASSIGN_OR_RAISE(const auto validity, ValidityFromZero(*flat));
  const auto& lists = static_cast<const arrow::FixedSizeListArray&>(*flat);
  ArrayPtr nested = lists.values()->Slice(lists.value_offset(0), counts.back());
  for (size_t axis = shape.size(); axis-- > 0;) {
    nested = std::make_shared<arrow::FixedSizeListArray>(
        arrow::fixed_size_list(nested->type(), static_cast<int32_t>(shape[axis])), counts[axis],
        nested, axis == 0 ? validity : nullptr);
  }
  return nested;
}

// The offsets of nested lists, built tensor by tensor.
class AxisOffsets {
 public:
  AxisOffsets(size_t rank, int64_t max_count) : levels_(rank), room_(max_count) {
    for (PodVector<int32_t>& offsets : levels_) offsets.Push(0);
  }

  // Returns how many elements the tensor has.
  Result<int64_t> Add(const Numbers& shape) {
    int64_t list_count = 1;
    for (size_t axis = 0; axis < levels_.size(); ++axis) {
      room_ -= list_count * shape[axis];
      if (room_ < 0) return TooManyElements();
      PodVector<int32_t>& offsets = levels_[axis];
      for (int64_t i = 0; i < list_count; ++i)
        offsets.Push(static_cast<int32_t>(offsets[offsets.size() - 1] + shape[axis]));
      list_count *= shape[axis];
    }
    return list_count;
  }

  ArrayPtr Around(ArrayPtr nested, const std::shared_ptr<arrow::Buffer>& validity) && {
    for (size_t axis = levels_.size(); axis-- > 0;) {
      const auto count = static_cast<int64_t>(levels_[axis].size()) - 1;
      nested = std::make_shared<arrow::ListArray>(arrow::list(nested->type()), count,
                                                  levels_[axis].Release(), nested,
                                                  axis == 0 ? validity : nullptr);
    }
    return nested;
  }

 private:
  std::vector<PodVector<int32_t>> levels_;
  int64_t room_;
};

Result<Numbers> ShapeAt(const arrow::FixedSizeListArray& shapes, int64_t row) {
  const auto& lengths = static_cast<const arrow::Int32Array&>(*shapes.values());
  Numbers shape;
  for (int64_t i = shapes.value_offset(row); i < shapes.value_offset(row + 1); ++i) {
    if (shapes.IsNull(row) || lengths.IsNull(i) || lengths.Value(i) < 0)
      return Error(ErrorKind::kInvalidData, "the tensor's shape has a null or negative length");
    shape.push_back(lengths.Value(i));
  }
  return shape;
}

Result<ArrayPtr> NestVaryingTensors(const arrow::StructArray& tensors, const TensorType& type,
                                    int64_t max_bytes) {
  if (type.permutation != InverseOf(type.permutation)) return DisputedPermutation();
  const auto data = std::static_pointer_cast<arrow::ListArray>(tensors.field(0));
  const auto shapes = std::static_pointer_cast<arrow::FixedSizeListArray>(tensors.field(1));
  AxisOffsets offsets(type.rank(), MaxIndexCount(max_bytes));
  PodVector<int64_t> positions;
  for (int64_t row = 0; row < tensors.length(); ++row) {
    if (tensors.IsNull(row)) {
      ARROW_RETURN_NOT_OK(offsets.Add(Numbers(type.rank())));
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const Numbers shape, ShapeAt(*shapes, row));
    ARROW_ASSIGN_OR_RAISE(const int64_t count,
                          offsets.Add(LogicalShapeOf(shape, type.permutation)));
    if (const int64_t given = data->IsNull(row) ? 0 : data->value_length(row); given != count) {
      return Error(ErrorKind::kInvalidData, "the tensor has {} elements, but its shape needs {}",
                   given, count);
    }
    for (const int64_t position : PositionsOf(shape, type.permutation))
      positions.Push(data->value_offset(row) + position);
  }
  ARROW_ASSIGN_OR_RAISE(ArrayPtr elements, TakeElements(*data->values(), std::move(positions)));
  ARROW_ASSIGN_OR_RAISE(const auto validity, ValidityFromZero(tensors));
  return std::move(offsets).Around(std::move(elements), validity);
}

}  // namespace

Result<ArrayPtr> FlatTensors(const arrow::ExtensionArray& tensors, const TensorType& type,
                             int64_t max_bytes) {
  if (std::ranges::is_sorted(type.permutation)) return tensors.storage();
  if (!type.shape) return Unclear("tensors of varying shape have their dimensions permuted");
  const auto& lists = static_cast<const arrow::FixedSizeListArray&>(*tensors.storage());
  if (std::max<int64_t>(lists.length(), 1) * lists.list_type()->list_size() >
      MaxIndexCount(lists.length() == 0 ? kMaxArrayBytes : max_bytes))
    return TooManyElements();
  const Numbers order = PositionsOf(*type.shape, type.permutation);
  if (order != PositionsOf(*type.shape, InverseOf(type.permutation))) return DisputedPermutation();

  PodVector<int64_t> positions;
  for (int64_t row = 0; row < lists.length(); ++row) {
    for (const int64_t position : order) positions.Push(lists.value_offset(row) + position);
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr elements,
                        TakeElements(*lists.values(), std::move(positions)));
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityFromZero(lists));
  return std::make_shared<arrow::FixedSizeListArray>(lists.type(), lists.length(), elements,
                                                     std::move(validity));
}

Result<ArrayPtr> NestTensors(const ArrayPtr& array, const arrow::DataType& target,
                             int64_t max_bytes) {
  if (array->type_id() != arrow::Type::EXTENSION || !arrow::is_list(target.id())) return array;
  ARROW_ASSIGN_OR_RAISE(const std::optional<TensorType> type, TensorType::Of(*array->type()));
  if (!type || !type->needs_nesting()) return array;
  const bool is_target_flat = !arrow::is_list(target.field(0)->type()->id());
  if (type->shape && is_target_flat) return array;
  if (std::cmp_greater(type->rank(), kMaxNestingDepth)) return NestedTooDeep();

  const auto& tensors = static_cast<const arrow::ExtensionArray&>(*array);
  if (type->shape) return NestFixedTensors(tensors, *type, *type->shape, max_bytes);
  return NestVaryingTensors(static_cast<const arrow::StructArray&>(*tensors.storage()), *type,
                            max_bytes);
}

}  // namespace headrace
