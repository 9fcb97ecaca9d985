#include "merge/key_order.h"

#include <string_view>

#include <arrow/util/bit_util.h>

#include "base/bytes.h"

namespace headrace {
namespace {

bool BitAt(const arrow::ArrayData& array, int64_t row) {
  return arrow::bit_util::GetBit(array.GetValues<uint8_t>(1, 0), array.offset + row);
}

template <typename Number>
Number NumberAt(const arrow::ArrayData& array, int64_t row) {
  return LoadBytes<Number>(array.GetValues<uint8_t>(1, 0) +
                           ((array.offset + row) * sizeof(Number)));
}

template <typename Float>
int64_t OrderedBitsAt(const arrow::ArrayData& array, int64_t row) {
  return OrderedBits(NumberAt<Float>(array, row));
}

std::string_view BytesAt(const arrow::ArrayData& array, int64_t row) {
  const auto* offsets = array.GetValues<int32_t>(1);
  return AsText(array.GetValues<uint8_t>(2, 0) + offsets[row], offsets[row + 1] - offsets[row]);
}

template <auto ItemAt>
std::strong_ordering CompareItems(const arrow::ArrayData& left, int64_t left_row,
                                  const arrow::ArrayData& right, int64_t right_row) {
  return ItemAt(left, left_row) <=> ItemAt(right, right_row);
}

}  // namespace

KeyOrder::KeyOrder(const arrow::ArrayDataVector& left, const arrow::ArrayDataVector& right) {
  for (size_t i = 0; i < left.size(); ++i)
    columns_.push_back({left[i], right[i], CompareOf(left[i]->type->id())});
}

KeyOrder::Compare KeyOrder::CompareOf(arrow::Type::type type) {
  switch (type) {
    case arrow::Type::BOOL:
      return CompareItems<BitAt>;
    case arrow::Type::INT8:
      return CompareItems<NumberAt<int8_t>>;
    case arrow::Type::INT16:
      return CompareItems<NumberAt<int16_t>>;
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
    case arrow::Type::TIME32:
      return CompareItems<NumberAt<int32_t>>;
    case arrow::Type::FLOAT:
      return CompareItems<OrderedBitsAt<float>>;
    case arrow::Type::DOUBLE:
      return CompareItems<OrderedBitsAt<double>>;
    case arrow::Type::DECIMAL128:
      return CompareItems<NumberAt<Int128>>;
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return CompareItems<BytesAt>;
    default:
      return CompareItems<NumberAt<int64_t>>;
  }
}

}  // namespace headrace
