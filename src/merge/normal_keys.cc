#include "merge/normal_keys.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/bytes.h"
#include "columns/array_values.h"

namespace headrace {
namespace {

// Numbers are big-endian at their own width, with the sign bit flipped.
int64_t SizeOf(auto /*number*/, int width) { return width; }

void Put(Int128 number, int width, uint8_t* out) {
  StoreBigEndian(out, number, width);
  out[0] ^= 0x80;
}

void Put(int64_t number, int width, uint8_t* out) {
  const uint64_t bits =
      __builtin_bswap64(static_cast<uint64_t>(number) << (64 - (8 * width))) ^ 0x80;
  // A copy of a known size is one instruction, and any other is a call.
  if (width == 8) return StoreBytes(out, bits);
  if (width == 4) return StoreBytes(out, static_cast<uint32_t>(bits));
  std::memcpy(out, &bits, width);
}

void Put(double number, int width, uint8_t* out) { Put(OrderedBits(number), width, out); }

// Bytes end with 00 00, and a zero among them is 00 FF.
int64_t SizeOf(std::string_view bytes, int /*width*/) {
  return std::ssize(bytes) + std::ranges::count(bytes, '\0') + 2;
}

void Put(std::string_view bytes, int /*width*/, uint8_t* out) {
  for (size_t zero = bytes.find('\0'); zero != std::string_view::npos; zero = bytes.find('\0')) {
    CopyBytes(out, bytes.substr(0, zero + 1));
    out[zero + 1] = 0xFF;
    out += zero + 2;
    bytes.remove_prefix(zero + 1);
  }
  CopyBytes(out, bytes);
  out += bytes.size();
  out[0] = out[1] = 0;
}

struct Column {
  /// Calls `visit(row, item)`, with a null pointer for a null.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    std::visit(
        [&](const auto& values) {
          const bool has_nulls = array->GetNullCount() > 0;
          for (int64_t row = 0; row < rows.size(); ++row)
            visit(row, has_nulls && array->IsNull(rows.begin + row) ? nullptr : &values[row]);
        },
        items);
  }

  bool has_fixed_width() const {
    return flag_bytes == 0 && array->GetNullCount() == 0 &&
           !std::holds_alternative<PodVector<std::string_view>>(items);
  }

  const arrow::ArrayData* array;
  Run rows;
  Items items;
  int width;
  int flag_bytes;  // 1 if a byte must tell a null from a value, or else 0.
};

std::vector<Column> KeyColumnsOf(const arrow::RecordBatch& batch, Run rows, const KeyColumns& key) {
  std::vector<Column> columns;
  for (size_t i = 0; i < key.fields.size(); ++i) {
    const arrow::ArrayData& array = *batch.column_data()[key.indices[i]];
    const DataType& type = key.fields[i].type;
    columns.push_back({&array, rows, ItemsOf(array, {&rows, 1}),
                       IsFloating(type.kind()) ? 8 : std::max(array.type->byte_width(), 1),
                       type.nullable() ? 1 : 0});
  }
  return columns;
}

void PutKeysOfWidth(const std::vector<Column>& columns, int64_t key_width, uint8_t* out) {
  for (const Column& column : columns) {
    column.ForEach([out, key_width, width = column.width](int64_t row, const auto* item) {
      if (item != nullptr) Put(*item, width, out + (row * key_width));
    });
    out += column.width;
  }
}

// Each row's key goes to its entry of `ends`, which is moved past it.
void PutKeysAt(const std::vector<Column>& columns, bool descending, int64_t* ends, uint8_t* bytes) {
  for (const Column& column : columns) {
    column.ForEach([&](int64_t row, const auto* item) {
      if (column.flag_bytes > 0) bytes[ends[row]++] = item != nullptr ? 1 : 0;
      if (item == nullptr) return;
      uint8_t* out = bytes + ends[row];
      const int64_t size = SizeOf(*item, column.width);
      Put(*item, column.width, out);
      if (descending) std::transform(out, out + size, out, std::bit_not<uint8_t>());
      ends[row] += size;
    });
  }
}

}  // namespace

NormalKeys::NormalKeys(const arrow::RecordBatch& batch, const KeyColumns& key, bool descending) {
  Add(batch, {0, batch.num_rows()}, key, descending);
}

NormalKeys::NormalKeys(const arrow::RecordBatch& batch, Run rows, const KeyColumns& key) {
  Add(batch, rows, key, /*descending=*/false);
}

NormalKeys::NormalKeys(const arrow::RecordBatchVector& batches, const KeyColumns& key,
                       bool descending) {
  for (const auto& batch : batches) Add(*batch, {0, batch->num_rows()}, key, descending);
}

void NormalKeys::Add(const arrow::RecordBatch& batch, Run rows, const KeyColumns& key,
                     bool descending) {
  const std::vector<Column> columns = KeyColumnsOf(batch, rows, key);
  const int64_t row_count = rows.size();
  const int64_t first = std::exchange(size_, size_ + row_count);
  if (starts_.empty() && !descending && std::ranges::all_of(columns, &Column::has_fixed_width)) {
    width_ = 0;
    for (const Column& column : columns) width_ += column.width;
    if (row_count > 0) PutKeysOfWidth(columns, width_, bytes_.Extend(row_count * width_));
    return;
  }

  while (std::ssize(starts_) <= first) starts_.Push(std::ssize(starts_) * width_);
  starts_.Fill(row_count, 0);
  int64_t* starts = starts_.data() + first;
  for (const Column& column : columns) {
    column.ForEach([&](int64_t row, const auto* item) {
      starts[row + 1] += column.flag_bytes + (item != nullptr ? SizeOf(*item, column.width) : 0);
    });
  }
  std::partial_sum(starts, starts + row_count + 1, starts);
  bytes_.Extend(starts[row_count] - starts[0]);
  PodVector<int64_t> ends;
  ends.Append(starts, row_count);
  PutKeysAt(columns, descending, ends.data(), bytes_.data());
}

}  // namespace headrace
