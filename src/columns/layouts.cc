#include "columns/layouts.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/extension_type.h>
#include <arrow/util/bitmap_ops.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/ree_util.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/pod_vector.h"
#include "columns/data_size.h"
#include "columns/tensors.h"

namespace headrace {
namespace {

using arrow::Type;

Status CheckSize(int64_t size_bytes, int64_t max_bytes) {
  return size_bytes <= max_bytes ? Status::OK() : Status::CapacityError("too much data at once");
}

// Runs and list views can stand for far more values than their buffers hold.
Status CheckIndexCount(int64_t count, int64_t max_bytes) {
  return CheckSize(count, max_bytes / int64_t{sizeof(int64_t)});
}

Result<ArrayPtr> MakeBytesArray(const arrow::Array& like, PodVector<int32_t> offsets,
                                std::shared_ptr<arrow::Buffer> bytes) {
  const Type::type id = like.type_id();
  const bool is_text = id == Type::STRING || id == Type::LARGE_STRING || id == Type::STRING_VIEW;
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityFromZero(like));
  return arrow::MakeArray(arrow::ArrayData::Make(
      is_text ? arrow::utf8() : arrow::binary(), like.length(),
      {std::move(validity), offsets.Release(), std::move(bytes)}, like.null_count()));
}

// Copies the offsets alone.
Result<ArrayPtr> NarrowOffsets(const arrow::LargeBinaryArray& array) {
  const int64_t* wide = array.raw_value_offsets();
  const int64_t size_bytes = wide[array.length()] - wide[0];
  ARROW_RETURN_NOT_OK(CheckSize(size_bytes, kMaxArrayBytes));
  PodVector<int32_t> offsets;
  std::transform(
      wide, wide + array.length() + 1, offsets.Extend(array.length() + 1),
      [first = wide[0]](int64_t offset) { return static_cast<int32_t>(offset - first); });
  return MakeBytesArray(array, std::move(offsets),
                        size_bytes == 0 ? ByteVector().Release()
                                        : SliceBuffer(array.value_data(), wide[0], size_bytes));
}

template <typename ArrayType>
Result<ArrayPtr> CopyValues(const arrow::Array& like, int64_t max_bytes) {
  const auto& array = static_cast<const ArrayType&>(like);
  const auto bytes_at = [&](int64_t i) { return array.IsValid(i) ? array.GetView(i) : ""; };
  int64_t size_bytes = 0;
  for (int64_t i = 0; i < like.length(); ++i) size_bytes += std::ssize(bytes_at(i));
  ARROW_RETURN_NOT_OK(CheckSize(size_bytes, max_bytes));

  PodVector<int32_t> offsets;
  ByteVector bytes;
  bytes.Reserve(size_bytes);
  offsets.Push(0);
  for (int64_t i = 0; i < like.length(); ++i) {
    const std::string_view value = bytes_at(i);
    bytes.Append(AsBytes(value), value.size());
    offsets.Push(static_cast<int32_t>(bytes.size()));
  }
  return MakeBytesArray(like, std::move(offsets), bytes.Release());
}

// Views are taken as the 16-byte numbers they are, since Arrow's Take does not know them.
Result<ArrayPtr> TakeViews(const ArrayPtr& values, const arrow::Array& indices) {
  const auto slots = values->data()->Copy();
  slots->type = arrow::fixed_size_binary(sizeof(arrow::BinaryViewType::c_type));
  slots->buffers.resize(2);
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr taken,
                        arrow::compute::Take(*arrow::MakeArray(slots), indices));
  const auto views = taken->data()->Copy();
  views->type = values->type();
  const auto& buffers = values->data()->buffers;
  views->buffers.insert(views->buffers.end(), buffers.begin() + 2, buffers.end());
  return arrow::MakeArray(views);
}

Result<ArrayPtr> Decode(const ArrayPtr& values, const arrow::Array& indices, int64_t max_bytes) {
  const int64_t mean_bytes =
      arrow::util::TotalBufferSize(*values) / std::max<int64_t>(values->length(), 1);
  ARROW_RETURN_NOT_OK(CheckSize(mean_bytes * indices.length(), max_bytes));
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr taken, arrow::is_binary_view_like(values->type_id())
                                                  ? TakeViews(values, indices)
                                                  : arrow::compute::Take(*values, indices));
  return ToPlainLayout(taken, max_bytes);
}

// Arrow's own FromListView misplaces the nulls of a slice.
template <typename ViewArray>
Result<ArrayPtr> ToLists(const ViewArray& views, int64_t max_bytes) {
  PodVector<int64_t> offsets;
  offsets.Push(0);
  for (int64_t i = 0; i < views.length(); ++i) {
    offsets.Push(offsets[i] + (views.IsValid(i) ? views.value_length(i) : 0));
    ARROW_RETURN_NOT_OK(CheckIndexCount(offsets[i + 1], max_bytes));
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr elements, views.Flatten());
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityFromZero(views));
  return std::make_shared<arrow::LargeListArray>(arrow::large_list(elements->type()),
                                                 views.length(), offsets.Release(), elements,
                                                 std::move(validity));
}

template <typename RunEnd>
Result<ArrayPtr> DecodeRuns(const arrow::RunEndEncodedArray& array, int64_t max_bytes) {
  const arrow::ArraySpan span(*array.data());
  const arrow::ree_util::RunEndEncodedArraySpan<RunEnd> runs(span);
  PodVector<int64_t> indices;
  for (auto run = runs.begin(); !run.is_end(runs); ++run) {
    indices.Fill(run.run_length(), run.index_into_array());
  }
  return Decode(array.values(), arrow::Int64Array(array.length(), indices.Release()), max_bytes);
}

Result<ArrayPtr> DecodeRuns(const arrow::RunEndEncodedArray& array, int64_t max_bytes) {
  ARROW_RETURN_NOT_OK(CheckIndexCount(array.length(), max_bytes));
  switch (array.run_ends()->type_id()) {
    case Type::INT16:
      return DecodeRuns<int16_t>(array, max_bytes);
    case Type::INT32:
      return DecodeRuns<int32_t>(array, max_bytes);
    default:
      return DecodeRuns<int64_t>(array, max_bytes);
  }
}

// The storage of an extension array, with the elements of each tensor in their logical order.
Result<ArrayPtr> WithoutExtension(const arrow::ExtensionArray& array, int64_t max_bytes) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<TensorType> tensor, TensorType::Of(*array.type()));
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr storage,
                        tensor ? FlatTensors(array, *tensor, max_bytes) : array.storage());
  return ToPlainLayout(storage, max_bytes);
}

}  // namespace

Result<ArrayPtr> ToPlainLayout(const ArrayPtr& array, int64_t max_bytes) {
  switch (array->type_id()) {
    case Type::EXTENSION:
      return WithoutExtension(static_cast<const arrow::ExtensionArray&>(*array), max_bytes);
    case Type::DICTIONARY: {
      const auto& encoded = static_cast<const arrow::DictionaryArray&>(*array);
      return Decode(encoded.dictionary(), *encoded.indices(), max_bytes);
    }
    case Type::RUN_END_ENCODED:
      return DecodeRuns(static_cast<const arrow::RunEndEncodedArray&>(*array), max_bytes);
    case Type::LARGE_STRING:
    case Type::LARGE_BINARY:
      return array->length() == 0
                 ? CopyValues<arrow::LargeBinaryArray>(*array, max_bytes)
                 : NarrowOffsets(static_cast<const arrow::LargeBinaryArray&>(*array));
    case Type::STRING_VIEW:
    case Type::BINARY_VIEW:
      return CopyValues<arrow::BinaryViewArray>(*array, max_bytes);
    case Type::FIXED_SIZE_BINARY:
      return CopyValues<arrow::FixedSizeBinaryArray>(*array, max_bytes);
    case Type::LIST_VIEW:
      return ToLists(static_cast<const arrow::ListViewArray&>(*array), max_bytes);
    case Type::LARGE_LIST_VIEW:
      return ToLists(static_cast<const arrow::LargeListViewArray&>(*array), max_bytes);
    default:
      return array;
  }
}

Result<ArrayPtr> MakeNulls(const ArrowTypePtr& type, int64_t length, int64_t max_bytes) {
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr one, arrow::MakeArrayOfNull(type, 1));
  ARROW_RETURN_NOT_OK(CheckSize(DataBytes(*one->data(), 0, 1) * length, max_bytes));
  return arrow::MakeArrayOfNull(type, length);
}

Result<ArrayPtr> HideValues(const ArrayPtr& array, const uint8_t* visible, int64_t visible_offset) {
  if (array->type_id() == Type::NA) return array;
  const bool has_nulls = array->null_count() > 0;
  const auto data = array->data()->Copy();
  ARROW_ASSIGN_OR_RAISE(data->buffers[0],
                        arrow::internal::BitmapAnd(DataPool(), visible, visible_offset,
                                                   has_nulls ? array->null_bitmap_data() : visible,
                                                   has_nulls ? data->offset : visible_offset,
                                                   data->length, data->offset));
  data->null_count = arrow::kUnknownNullCount;
  return arrow::MakeArray(data);
}

Result<std::shared_ptr<arrow::Buffer>> ValidityFromZero(const arrow::Array& array) {
  if (array.null_count() == 0) return nullptr;
  return arrow::internal::CopyBitmap(DataPool(), array.null_bitmap_data(), array.offset(),
                                     array.length());
}

ArrayPtr WithType(const ArrayPtr& array, std::shared_ptr<arrow::DataType> type) {
  const auto data = array->data()->Copy();
  data->type = std::move(type);
  return arrow::MakeArray(data);
}

}  // namespace headrace
