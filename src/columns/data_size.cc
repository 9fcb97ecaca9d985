#include "columns/data_size.h"

#include <algorithm>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "columns/packed_array.h"

namespace headrace {

int64_t DataBytes(const arrow::ArrayData& array, int64_t begin, int64_t end) {
  const int64_t count = end - begin;
  if (count == 0) return 0;
  switch (array.type->id()) {
    case arrow::Type::STRING:
    case arrow::Type::BINARY: {
      const auto* offsets = array.GetValues<int32_t>(1);
      return (4 * count) + offsets[end] - offsets[begin];
    }
    case arrow::Type::LIST:
    case arrow::Type::MAP: {
      const auto* offsets = array.GetValues<int32_t>(1);
      return (4 * count) + DataBytes(*array.child_data[0], offsets[begin], offsets[end]);
    }
    case arrow::Type::FIXED_SIZE_LIST: {
      const int64_t width = static_cast<const arrow::FixedSizeListType&>(*array.type).list_size();
      return DataBytes(*array.child_data[0], 0, count * width);
    }
    case arrow::Type::STRUCT: {
      int64_t bytes = 0;
      for (const auto& child : array.child_data) {
        bytes += DataBytes(*child, array.offset + begin, array.offset + end);
      }
      return bytes;
    }
    case arrow::Type::RUN_END_ENCODED:
      return count * array.child_data[1]->type->byte_width();
    default:
      if (IsPacked(array)) {
        return count + DataBytes(*array.child_data[0], PackedValuesBefore(array, begin),
                                 PackedValuesBefore(array, end));
      }
      return count * std::max(array.type->byte_width(), 1);
  }
}

int64_t DataBytes(const arrow::RecordBatch& batch, int64_t begin, int64_t end) {
  int64_t bytes = 0;
  for (const auto& column : batch.column_data()) bytes += DataBytes(*column, begin, end);
  return bytes;
}

int64_t DataBytes(const Value& value) {
  const auto sum = [](const List& values) {
    int64_t bytes = 0;
    for (const Value& item : values) bytes += DataBytes(item);
    return bytes;
  };
  if (const auto* text = std::get_if<std::string>(&value)) return 4 + std::ssize(*text);
  if (const auto* bytes = std::get_if<Bytes>(&value)) return 4 + std::ssize(bytes->data);
  if (const auto* list = std::get_if<List>(&value)) return 4 + sum(*list);
  if (const auto* map = std::get_if<Entries>(&value)) return 4 + sum(map->keys) + sum(map->values);
  return 8;
}

int64_t RowsReaching(const arrow::RecordBatch& batch, int64_t begin, int64_t bytes) {
  const auto bytes_until = [&](int64_t end) { return DataBytes(batch, begin, end); };
  return FirstEndReaching(begin, batch.num_rows(), bytes, bytes_until) - begin;
}

}  // namespace headrace
