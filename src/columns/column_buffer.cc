#include "columns/column_buffer.h"

#include <utility>
#include <vector>

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>

#include "base/bytes.h"
#include "base/pod_vector.h"
#include "columns/layouts.h"

namespace headrace {
namespace {

// A bitmap that takes no memory while every bit is set.
class Bits {
 public:
  void AppendSet(int64_t count) { size_ += count; }

  void Append(const uint8_t* bitmap, int64_t bitmap_offset, const Selection& rows) {
    const int64_t start = std::exchange(size_, size_ + rows.count);
    Materialize();
    if (rows.indices == nullptr) {
      arrow::internal::CopyBitmap(bitmap, bitmap_offset + rows.offset, rows.count, bytes_.data(),
                                  start);
      return;
    }
    for (int64_t i = 0; i < rows.count; ++i) {
      arrow::bit_util::SetBitTo(bytes_.data(), start + i,
                                arrow::bit_util::GetBit(bitmap, bitmap_offset + rows[i]));
    }
  }

  int64_t size() const { return size_; }
  bool all_set() const { return bytes_.empty(); }
  int64_t memory_bytes() const { return bytes_.memory_bytes(); }

  std::shared_ptr<arrow::Buffer> Release() {
    Materialize();
    return bytes_.Release();
  }

 private:
  void Materialize() { bytes_.Fill(arrow::bit_util::BytesForBits(size_) - bytes_.size(), 0xFF); }

  ByteVector bytes_;
  int64_t size_ = 0;
};

// Adds validity to a `Values`, which has Append, MoveTo, data_bytes and memory_bytes.
template <typename Values>
class NullableBuffer final : public ColumnBuffer {
 public:
  explicit NullableBuffer(ArrowTypePtr type) : type_(std::move(type)), values_(*type_) {}

  void Append(const arrow::ArrayData& array, const Selection& rows) override {
    if (rows.count == 0) return;
    if (array.GetNullCount() == 0) {
      validity_.AppendSet(rows.count);
    } else {
      validity_.Append(array.buffers[0]->data(), array.offset, rows);
    }
    values_.Append(array, rows);
  }

  std::shared_ptr<arrow::ArrayData> Finish() override {
    const auto array = arrow::ArrayData::Make(
        type_, validity_.size(), {validity_.all_set() ? nullptr : validity_.Release()});
    values_.MoveTo(*array);
    return array;
  }

  int64_t data_bytes() const override { return values_.data_bytes(); }
  int64_t memory_bytes() const override {
    return int64_t{sizeof(*this)} + validity_.memory_bytes() + values_.memory_bytes();
  }

 private:
  ArrowTypePtr type_;
  Bits validity_;
  Values values_;
};

class Booleans {
 public:
  explicit Booleans(const arrow::DataType& /*type*/) {}

  void Append(const arrow::ArrayData& array, const Selection& rows) {
    bits_.Append(array.buffers[1]->data(), array.offset, rows);
  }
  void MoveTo(arrow::ArrayData& array) { array.buffers.push_back(bits_.Release()); }
  int64_t data_bytes() const { return bits_.size(); }
  int64_t memory_bytes() const { return bits_.memory_bytes(); }

 private:
  Bits bits_;
};

template <int kWidth>
class FixedWidth {
 public:
  explicit FixedWidth(const arrow::DataType& /*type*/) {}

  void Append(const arrow::ArrayData& array, const Selection& rows) {
    const auto* source = array.GetValues<uint8_t>(1, (array.offset + rows.offset) * kWidth);
    if (rows.indices == nullptr) return bytes_.Append(source, rows.count * kWidth);
    uint8_t* target = bytes_.Extend(rows.count * kWidth);
    for (const uint32_t index : std::span(rows.indices, rows.count)) {
      std::memcpy(target, source + (size_t{index} * kWidth), kWidth);
      target += kWidth;
    }
  }
  void MoveTo(arrow::ArrayData& array) { array.buffers.push_back(bytes_.Release()); }
  int64_t data_bytes() const { return std::ssize(bytes_); }
  int64_t memory_bytes() const { return bytes_.memory_bytes(); }

 private:
  ByteVector bytes_;
};

// The offsets of strings or lists.
class Offsets {
 public:
  Offsets() { offsets_.Push(0); }

  // Returns how many bytes or elements the rows hold.
  int32_t Append(const int32_t* source, const Selection& rows) {
    const int32_t start = offsets_[offsets_.size() - 1];
    int32_t* target = offsets_.Extend(rows.count);
    source += rows.offset;
    if (rows.indices == nullptr) {
      const int32_t shift = start - source[0];
      for (int64_t i = 0; i < rows.count; ++i) target[i] = source[i + 1] + shift;
    } else {
      int32_t end = start;
      for (int64_t i = 0; i < rows.count; ++i) {
        target[i] = end += source[rows.indices[i] + 1] - source[rows.indices[i]];
      }
    }
    return target[rows.count - 1] - start;
  }

  void MoveTo(arrow::ArrayData& array) { array.buffers.push_back(offsets_.Release()); }
  int64_t data_bytes() const { return 4 * (std::ssize(offsets_) - 1); }
  int64_t memory_bytes() const { return offsets_.memory_bytes(); }

 private:
  PodVector<int32_t> offsets_;
};

class Strings {
 public:
  explicit Strings(const arrow::DataType& /*type*/) {}

  void Append(const arrow::ArrayData& array, const Selection& rows) {
    const int32_t* offsets = array.GetValues<int32_t>(1) + rows.offset;
    const auto* source = array.GetValues<uint8_t>(2, 0);
    const int32_t size = offsets_.Append(offsets - rows.offset, rows);
    if (rows.indices == nullptr) return bytes_.Append(source + offsets[0], size);
    constexpr int32_t kShortBytes = 8;
    const auto gather = size <= kShortBytes * rows.count ? &Strings::Gather<2 * kShortBytes>
                                                         : &Strings::Gather<6 * kShortBytes>;
    if (size > 0) (this->*gather)(*array.buffers[2], offsets, rows, size);
  }
  void MoveTo(arrow::ArrayData& array) {
    offsets_.MoveTo(array);
    array.buffers.push_back(bytes_.Release());
  }
  int64_t data_bytes() const { return offsets_.data_bytes() + std::ssize(bytes_); }
  int64_t memory_bytes() const { return offsets_.memory_bytes() + bytes_.memory_bytes(); }

 private:
  // Copying a block that is longer than most strings is cheaper than a branch on their lengths.
  template <int32_t kBlockBytes>
  void Gather(const arrow::Buffer& buffer, const int32_t* offsets, const Selection& rows,
              int32_t size) {
    const uint8_t* const source = buffer.data();
    const int64_t last_block = buffer.size() - kBlockBytes;
    uint8_t* target = bytes_.Extend(size);
    const uint8_t* const end = bytes_.data() + bytes_.memory_bytes();
    for (const uint32_t index : std::span(rows.indices, rows.count)) {
      const int32_t start = offsets[index];
      const int32_t length = offsets[index + 1] - start;
      if (length <= kBlockBytes && start <= last_block && end - target >= kBlockBytes) {
        std::memcpy(target, source + start, kBlockBytes);
      } else {
        CopyBytes(target, AsText(source + start, length));
      }
      target += length;
    }
  }

  Offsets offsets_;
  ByteVector bytes_;
};

// Structs, and the base of the list types.
class Children {
 public:
  explicit Children(const arrow::DataType& type) {
    for (const auto& field : type.fields()) children_.push_back(ColumnBuffer::Make(field->type()));
  }

  void Append(const arrow::ArrayData& array, const Selection& rows) {
    for (size_t i = 0; i < children_.size(); ++i) {
      children_[i]->Append(*array.child_data[i],
                           {array.offset + rows.offset, rows.count, rows.indices});
    }
  }

  // For lists: `start_of(row)` is where a row's elements begin.
  void AppendElements(const arrow::ArrayData& array, const Selection& rows, const auto& start_of) {
    const int64_t rows_at_once = rows.indices == nullptr ? rows.count : 1;
    for (int64_t i = 0; i < rows.count; i += rows_at_once) {
      const int64_t begin = start_of(rows[i]);
      children_[0]->Append(*array.child_data[0], {begin, start_of(rows[i] + rows_at_once) - begin});
    }
  }

  void MoveTo(arrow::ArrayData& array) {
    for (const auto& child : children_) array.child_data.push_back(child->Finish());
  }
  int64_t data_bytes() const { return Sum(&ColumnBuffer::data_bytes); }
  int64_t memory_bytes() const { return Sum(&ColumnBuffer::memory_bytes); }

 private:
  int64_t Sum(int64_t (ColumnBuffer::*measure)() const) const {
    int64_t sum = 0;
    for (const auto& child : children_) sum += (*child.*measure)();
    return sum;
  }

  std::vector<std::unique_ptr<ColumnBuffer>> children_;
};

class ListBuffer {
 public:
  explicit ListBuffer(const arrow::DataType& type) : elements_(type) {}

  void Append(const arrow::ArrayData& array, const Selection& rows) {
    const auto* offsets = array.GetValues<int32_t>(1);
    offsets_.Append(offsets, rows);
    elements_.AppendElements(array, rows, [&](int64_t row) { return offsets[row]; });
  }
  void MoveTo(arrow::ArrayData& array) {
    offsets_.MoveTo(array);
    elements_.MoveTo(array);
  }
  int64_t data_bytes() const { return offsets_.data_bytes() + elements_.data_bytes(); }
  int64_t memory_bytes() const { return offsets_.memory_bytes() + elements_.memory_bytes(); }

 private:
  Offsets offsets_;
  Children elements_;
};

class Vectors {
 public:
  explicit Vectors(const arrow::DataType& type)
      : length_(static_cast<const arrow::FixedSizeListType&>(type).list_size()), elements_(type) {}

  void Append(const arrow::ArrayData& array, const Selection& rows) {
    elements_.AppendElements(array, rows,
                             [&](int64_t row) { return (array.offset + row) * length_; });
  }
  void MoveTo(arrow::ArrayData& array) { elements_.MoveTo(array); }
  int64_t data_bytes() const { return elements_.data_bytes(); }
  int64_t memory_bytes() const { return elements_.memory_bytes(); }

 private:
  int64_t length_;
  Children elements_;
};

template <typename Values>
std::unique_ptr<ColumnBuffer> MakeBuffer(const ArrowTypePtr& type) {
  return std::make_unique<NullableBuffer<Values>>(type);
}

}  // namespace

std::unique_ptr<ColumnBuffer> ColumnBuffer::Make(const ArrowTypePtr& type) {
  switch (type->id()) {
    case arrow::Type::BOOL:
      return MakeBuffer<Booleans>(type);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return MakeBuffer<Strings>(type);
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return MakeBuffer<ListBuffer>(type);
    case arrow::Type::FIXED_SIZE_LIST:
      return MakeBuffer<Vectors>(type);
    case arrow::Type::STRUCT:
      return MakeBuffer<Children>(type);
    default:
      break;
  }
  switch (type->byte_width()) {
    case 1:
      return MakeBuffer<FixedWidth<1>>(type);
    case 2:
      return MakeBuffer<FixedWidth<2>>(type);
    case 4:
      return MakeBuffer<FixedWidth<4>>(type);
    case 8:
      return MakeBuffer<FixedWidth<8>>(type);
    default:
      return MakeBuffer<FixedWidth<16>>(type);
  }
}

}  // namespace headrace
