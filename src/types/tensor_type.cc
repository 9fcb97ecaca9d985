#include "types/tensor_type.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <string>

#include <arrow/extension_type.h>
#include <arrow/type.h>

#include "base/error.h"
#include "base/json.h"

namespace headrace {
namespace {

Status UnsoundTensor() {
  return Error(ErrorKind::kInvalidData, "the tensors' shape or permutation is invalid");
}

int32_t ListSizeOf(const arrow::DataType& type) {
  return static_cast<const arrow::FixedSizeListType&>(type).list_size();
}

bool HasElementCount(const std::vector<int64_t>& shape, int64_t count) {
  int64_t product = 1;
  for (const int64_t length : shape) {
    if (length < 0 || length > std::numeric_limits<int32_t>::max() ||
        __builtin_mul_overflow(product, length, &product))
      return false;
  }
  return product == count;
}

// The storage is a fixed-size list, or a struct of the list `data` and the fixed-size list `shape`.
Result<std::optional<TensorType>> ReadTensorType(const arrow::DataType& storage,
                                                 const Json& settings) {
  TensorType tensor;
  std::vector<int64_t> axes;
  if (storage.id() == arrow::Type::FIXED_SIZE_LIST) {
    const std::vector<int64_t> shape = settings.at("shape");
    if (!HasElementCount(shape, ListSizeOf(storage))) return UnsoundTensor();
    tensor.element = storage.field(0);
    tensor.shape = shape;
    axes.resize(shape.size());
  } else {
    constexpr int32_t kMaxRank = 1 << 16;
    if (storage.num_fields() != 2) return UnsoundTensor();
    const arrow::DataType& data = *storage.field(0)->type();
    const arrow::DataType& shape = *storage.field(1)->type();
    if (data.id() != arrow::Type::LIST || shape.id() != arrow::Type::FIXED_SIZE_LIST ||
        shape.field(0)->type()->id() != arrow::Type::INT32 || ListSizeOf(shape) > kMaxRank)
      return UnsoundTensor();
    tensor.element = data.field(0);
    axes.resize(ListSizeOf(shape));
  }
  std::iota(axes.begin(), axes.end(), 0);
  tensor.permutation = settings.value("permutation", std::vector<int64_t>());
  if (tensor.permutation.empty()) tensor.permutation = axes;
  std::vector<int64_t> sorted = tensor.permutation;
  std::ranges::sort(sorted);
  if (sorted != axes) return UnsoundTensor();
  return tensor;
}

}  // namespace

Result<std::optional<TensorType>> TensorType::Of(const arrow::DataType& type) {
  if (type.id() != arrow::Type::EXTENSION) return std::nullopt;
  const auto& extension = static_cast<const arrow::ExtensionType&>(type);
  const std::string name = extension.extension_name();
  if (name != "arrow.fixed_shape_tensor" && name != "arrow.variable_shape_tensor")
    return std::nullopt;
  const std::string settings = extension.Serialize();
  return ReadJson(
      settings.empty() ? "{}" : settings, ErrorKind::kInvalidData,
      [&](const Json& json) { return ReadTensorType(*extension.storage_type(), json); });
}

bool TensorType::needs_nesting() const {
  return rank() > (shape ? 1U : 0U) && element->type()->num_fields() == 0;
}

}  // namespace headrace
