#include "format/orc/column_reader.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include <arrow/array.h>
#include <arrow/util/bitmap_builders.h>

#include "format/orc/layout.h"
#include "format/orc/timestamps.h"
#include "types/arrow_mapping.h"
#include "types/calendar.h"
#include "types/decimals.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;
using ReaderPtr = std::unique_ptr<OrcColumnReader>;

constexpr int64_t kMaxOffset = std::numeric_limits<int32_t>::max();

// What the readers of each kind share.
class ValueReader : public OrcColumnReader {
 protected:
  // A slot for every row: `value_at(i)` for the i-th that is not null, and zero for the rest.
  template <typename Slot, typename ValueAt>
  static BufferPtr Spread(const Rows& rows, const ValueAt& value_at) {
    PodVector<Slot> slots;
    Slot* next = slots.Extend(rows.count);
    for (size_t row = 0, i = 0; row < rows.count; ++row) {
      next[row] = rows.IsValid(row) ? static_cast<Slot>(value_at(i++)) : Slot{};
    }
    return slots.Release();
  }

  static Result<BufferPtr> OffsetsOf(const Rows& rows, std::span<const int64_t> lengths,
                                     int64_t bytes_each) {
    PodVector<int32_t> offsets;
    offsets.Push(0);
    int64_t end = 0;
    for (size_t row = 0, i = 0; row < rows.count; ++row) {
      const int64_t length = rows.IsValid(row) ? lengths[i++] : 0;
      if (length < 0) return DamagedOrc();
      if (length > (rows.max_bytes / bytes_each) - end)
        return Status::CapacityError("a row is too large");
      offsets.Push(static_cast<int32_t>(end += length));
    }
    return offsets.Release();
  }
};

class BooleanReader final : public ValueReader {
 public:
  explicit BooleanReader(OrcInputStream data) : data_(std::move(data)) {}

 protected:
  Status ReadValues(const Rows& rows, arrow::ArrayData& array) override {
    ByteVector values;
    ARROW_RETURN_NOT_OK(data_.Read(rows.value_count, values));
    const BufferPtr bytes = Spread<uint8_t>(rows, [&](size_t i) { return values[i]; });
    return arrow::internal::BytesToBits(bytes->span_as<uint8_t>())
        .Value(&array.buffers.emplace_back());
  }

 private:
  OrcBitDecoder data_;
};

// Reads integers of any stored width into any width that holds the values.
class IntegerReader final : public ValueReader {
 public:
  explicit IntegerReader(OrcByteDecoder bytes) : bytes_(std::move(bytes)) {}
  explicit IntegerReader(OrcIntegerDecoder integers) : integers_(std::move(integers)) {}

 protected:
  Status ReadValues(const Rows& rows, arrow::ArrayData& array) override {
    PodVector<int64_t> values;
    if (integers_) ARROW_RETURN_NOT_OK(integers_->Read(rows.value_count, values));
    if (bytes_) {
      ByteVector bytes;
      ARROW_RETURN_NOT_OK(bytes_->Read(rows.value_count, bytes));
      for (const uint8_t byte : bytes.span()) values.Push(byte < 0x80 ? byte : byte - 0x100);
    }
    const auto store = [&]<typename Slot>(Slot /*width*/) {
      array.buffers.push_back(Spread<Slot>(rows, [&](size_t i) { return values[i]; }));
      return std::ranges::all_of(values.span(), std::in_range<Slot, int64_t>) ? Status::OK()
                                                                              : DamagedOrc();
    };
    const int width = array.type->byte_width();
    if (width <= 2) return width == 1 ? store(int8_t{}) : store(int16_t{});
    return width == 4 ? store(int32_t{}) : store(int64_t{});
  }

 private:
  std::optional<OrcByteDecoder> bytes_;
  std::optional<OrcIntegerDecoder> integers_;
};

template <typename Float>
class FloatReader final : public ValueReader {
 public:
  explicit FloatReader(OrcInputStream data) : data_(std::move(data)) {}

 protected:
  Status ReadValues(const Rows& rows, arrow::ArrayData& array) override {
    ByteVector bytes;
    data_.Read(rows.value_count * sizeof(Float), bytes);
    ARROW_RETURN_NOT_OK(data_.status());
    array.buffers.push_back(
        Spread<Float>(rows, [&](size_t i) { return LoadBytes<Float>(&bytes[i * sizeof(Float)]); }));
    return Status::OK();
  }

 private:
  OrcInputStream data_;
};

// Java drops the trailing zeros of each value, so each has a scale of its own.
class DecimalReader final : public ValueReader {
 public:
  DecimalReader(OrcInputStream data, OrcIntegerDecoder scales, int32_t scale)
      : data_(std::move(data)), scales_(std::move(scales)), scale_(scale) {}

 protected:
  Status ReadValues(const Rows& rows, arrow::ArrayData& array) override {
    PodVector<int64_t> scales;
    ARROW_RETURN_NOT_OK(scales_.Read(rows.value_count, scales));
    array.buffers.push_back(Spread<Int128>(rows, [&](size_t i) {
      const std::optional<Int128> unscaled =
          Rescaled(Decimal{ToDecimal128(Next()), static_cast<int32_t>(scales[i])}, scale_);
      if (!unscaled) data_.Fail();
      return unscaled.value_or(0);
    }));
    return data_.status();
  }

 private:
  Int128 Next() {
    UInt128 value = 0;
    for (int shift = 0; shift < 128; shift += 7) {
      const uint8_t byte = data_.Byte();
      value |= UInt128{byte & 0x7FU} << shift;
      if (byte < 0x80) return static_cast<Int128>((value >> 1) ^ -(value & 1));
    }
    data_.Fail();
    return 0;
  }

  OrcInputStream data_;
  OrcIntegerDecoder scales_;
  int32_t scale_;
};

class TimestampReader final : public ValueReader {
 public:
  TimestampReader(OrcIntegerDecoder seconds, OrcIntegerDecoder nanos, OrcTimestampDecoder decoder,
                  int64_t ticks_per_second, bool is_exact)
      : seconds_(std::move(seconds)),
        nanos_(std::move(nanos)),
        decoder_(std::move(decoder)),
        ticks_per_second_(ticks_per_second),
        is_exact_(is_exact) {}

 protected:
  Status ReadValues(const Rows& rows, arrow::ArrayData& array) override {
    PodVector<int64_t> values;
    PodVector<int64_t> nanos;
    ARROW_RETURN_NOT_OK(seconds_.Read(rows.value_count, values));
    ARROW_RETURN_NOT_OK(nanos_.Read(rows.value_count, nanos));
    for (size_t i = 0; i < values.size(); ++i) {
      const Int128 time = decoder_({values[i], nanos[i]});
      ARROW_ASSIGN_OR_RAISE(values[i], TicksOf(time, ticks_per_second_));
      if (is_exact_ && Int128{values[i]} * (1'000'000'000 / ticks_per_second_) != time) {
        const Timestamp shown = TimestampFromTicks(values[i], ticks_per_second_, /*zoned=*/false);
        return Error(ErrorKind::kUnsupported,
                     "a timestamp on {} needs nanoseconds, but those reach only from 1677 to 2262, "
                     "and not to all of the column's values",
                     IsoDate(DayOf(shown)));
      }
    }
    array.buffers.push_back(Spread<int64_t>(rows, [&](size_t i) { return values[i]; }));
    return Status::OK();
  }

 private:
  OrcIntegerDecoder seconds_;
  OrcIntegerDecoder nanos_;
  OrcTimestampDecoder decoder_;
  int64_t ticks_per_second_;
  bool is_exact_;
};

class BytesReader final : public ValueReader {
 public:
  BytesReader(OrcInputStream data, OrcIntegerDecoder lengths, bool is_padded)
      : data_(std::move(data)), lengths_(std::move(lengths)), is_padded_(is_padded) {}

  /// The bytes and lengths are those of a dictionary, which rows refer to by `indices`.
  Status UseDictionary(OrcIntegerDecoder indices, size_t size) {
    indices_.emplace(std::move(indices));
    while (sizes_.size() < size) {
      const size_t count = std::min<size_t>(size - sizes_.size(), 4096);
      ARROW_RETURN_NOT_OK(lengths_.Read(count, sizes_));
      ARROW_RETURN_NOT_OK(LoadBytesOfLast(count));
      // Entries are distinct, so each but one takes a byte.
      if (sizes_.size() > bytes_.size() + 1) return DamagedOrc();
    }
    return Status::OK();
  }

 protected:
  Status ReadValues(const Rows& rows, arrow::ArrayData& array) override {
    PodVector<int64_t> indices;
    if (indices_) {
      ARROW_RETURN_NOT_OK(indices_->Read(rows.value_count, indices));
    } else {
      bytes_.Truncate(0);
      starts_.Truncate(0);
      sizes_.Truncate(0);
      ARROW_RETURN_NOT_OK(lengths_.Read(rows.value_count, sizes_));
      // This checks the size before the memory is taken.
      ARROW_RETURN_NOT_OK(OffsetsOf(rows, sizes_.span(), 1));
      ARROW_RETURN_NOT_OK(LoadBytesOfLast(rows.value_count));
      int64_t* first = indices.Extend(rows.value_count);
      std::iota(first, first + rows.value_count, 0);
    }
    PodVector<int64_t> lengths;
    for (const int64_t index : indices.span()) {
      if (index < 0 || index >= std::ssize(sizes_)) return DamagedOrc();
      lengths.Push(sizes_[index]);
    }
    ARROW_ASSIGN_OR_RAISE(const BufferPtr offsets, OffsetsOf(rows, lengths.span(), 1));
    ByteVector bytes;
    bytes.Reserve(offsets->data_as<int32_t>()[rows.count]);
    for (const int64_t index : indices.span()) {
      bytes.Append(bytes_.data() + starts_[index], sizes_[index]);
    }
    array.buffers.insert(array.buffers.end(), {offsets, bytes.Release()});
    return Status::OK();
  }

 private:
  // Reads the bytes of the last `count` sizes.
  Status LoadBytesOfLast(size_t count) {
    for (int64_t& size : std::span(sizes_.data() + sizes_.size() - count, count)) {
      const size_t start = bytes_.size();
      if (size < 0 || size > kMaxOffset - std::ssize(bytes_)) return DamagedOrc();
      data_.Read(size, bytes_);
      ARROW_RETURN_NOT_OK(data_.status());
      while (is_padded_ && size > 0 && bytes_[start + size - 1] == ' ') --size;
      starts_.Push(start);
    }
    return Status::OK();
  }

  OrcInputStream data_;
  OrcIntegerDecoder lengths_;
  bool is_padded_;
  std::optional<OrcIntegerDecoder> indices_;
  ByteVector bytes_;
  PodVector<size_t> starts_;
  PodVector<int64_t> sizes_;
};

// A list has one child, and a map two.
class ListReader final : public ValueReader {
 public:
  ListReader(OrcIntegerDecoder lengths, std::vector<ReaderPtr> children)
      : lengths_(std::move(lengths)), children_(std::move(children)) {}

 protected:
  Status ReadValues(const Rows& rows, arrow::ArrayData& array) override {
    PodVector<int64_t> lengths;
    ARROW_RETURN_NOT_OK(lengths_.Read(rows.value_count, lengths));
    const int item_bytes = std::max(array.type->field(0)->type()->byte_width(), 1);
    ARROW_ASSIGN_OR_RAISE(const BufferPtr offsets, OffsetsOf(rows, lengths.span(), item_bytes));
    array.buffers.push_back(offsets);
    const int32_t item_count = offsets->data_as<int32_t>()[rows.count];
    for (const ReaderPtr& child : children_) {
      ARROW_ASSIGN_OR_RAISE(array.child_data.emplace_back(),
                            child->Read(item_count, {}, rows.max_bytes));
    }
    if (children_.size() == 1) return Status::OK();
    if (array.child_data[0]->null_count > 0) {
      return Error(ErrorKind::kUnsupported, "a map has a null key, which Arrow cannot hold");
    }
    array.child_data = {arrow::ArrayData::Make(array.type->field(0)->type(), item_count, {nullptr},
                                               array.child_data, /*null_count=*/0)};
    return Status::OK();
  }

 private:
  OrcIntegerDecoder lengths_;
  std::vector<ReaderPtr> children_;
};

class StructReader final : public ValueReader {
 public:
  explicit StructReader(std::vector<ReaderPtr> children) : children_(std::move(children)) {}

 protected:
  Status ReadValues(const Rows& rows, arrow::ArrayData& array) override {
    array.child_data.resize(children_.size());
    for (size_t i = 0; i < children_.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(array.child_data[i],
                            children_[i]->Read(rows.count, rows.valid, rows.max_bytes));
    }
    return Status::OK();
  }

 private:
  std::vector<ReaderPtr> children_;
};

Result<ReaderPtr> OpenBytes(const OrcStripeSource& source, uint64_t column) {
  const auto [encoding, dictionary_size] = source.footer->encodings[column];
  const bool has_dictionary = encoding == orc::kDictionary || encoding == orc::kDictionaryV2;
  ARROW_ASSIGN_OR_RAISE(auto data,
                        source.Stream(column, has_dictionary ? orc::kDictionaryData : orc::kData));
  ARROW_ASSIGN_OR_RAISE(auto lengths, source.Integers(column, orc::kLength, /*is_signed=*/false));
  auto reader = std::make_unique<BytesReader>(std::move(data), std::move(lengths),
                                              source.file->types()[column].kind == orc::kChar);
  if (has_dictionary) {
    ARROW_ASSIGN_OR_RAISE(auto indices, source.Integers(column, orc::kData, /*is_signed=*/false));
    ARROW_RETURN_NOT_OK(reader->UseDictionary(std::move(indices), dictionary_size));
  }
  return reader;
}

Result<OrcTimestampDecoder> TimestampDecoderFor(const OrcStripeSource& source, uint64_t column,
                                                const DataType& type) {
  if (source.file->types()[column].kind == orc::kInstant) {
    // pypaimon knows no legacy type, and always stores the true instant.
    if (source.file->is_from_cpp()) return OrcTimestampDecoder({}, {});
    ARROW_ASSIGN_OR_RAISE(
        const TimeZone shift,
        OrcLegacyZone(*source.zones, source.file->is_from_java() ? source.footer->time_zone : ""));
    return OrcTimestampDecoder({}, shift);
  }
  const std::string& name = source.footer->time_zone;
  ARROW_ASSIGN_OR_RAISE(const TimeZone zone,
                        name.empty() ? source.zones->JvmZone() : TimeZone::Named(name));
  const bool wants_instant = source.is_foreign && type.kind() == TypeKind::kZonedTimestamp;
  return OrcTimestampDecoder(zone, wants_instant ? TimeZone() : zone);
}

Result<ReaderPtr> OpenTimestamps(const OrcStripeSource& source, uint64_t column,
                                 const DataType& type) {
  ARROW_ASSIGN_OR_RAISE(auto seconds, source.Integers(column, orc::kData, /*is_signed=*/true));
  ARROW_ASSIGN_OR_RAISE(auto nanos, source.Integers(column, orc::kSecondary, /*is_signed=*/false));
  ARROW_ASSIGN_OR_RAISE(auto decoder, TimestampDecoderFor(source, column, type));
  return std::make_unique<TimestampReader>(std::move(seconds), std::move(nanos), std::move(decoder),
                                           TicksPerSecond(type), source.is_foreign);
}

Result<ReaderPtr> OpenNested(const OrcStripeSource& source, uint64_t column, const DataType& type) {
  const OrcType& stored = source.file->types()[column];
  std::vector<ReaderPtr> children(type.children().size());
  for (size_t i = 0; i < children.size(); ++i) {
    const DataField& child = type.children()[i];
    const size_t position = stored.kind == orc::kStruct
                                ? std::ranges::find(stored.names, child.name) - stored.names.begin()
                                : i;
    if (position >= stored.children.size()) return DamagedOrc();
    ARROW_ASSIGN_OR_RAISE(children[i],
                          OrcColumnReader::Open(source, stored.children[position], child.type));
  }
  if (children.empty()) return DamagedOrc();
  if (stored.kind == orc::kStruct) return std::make_unique<StructReader>(std::move(children));
  ARROW_ASSIGN_OR_RAISE(auto lengths, source.Integers(column, orc::kLength, /*is_signed=*/false));
  return std::make_unique<ListReader>(std::move(lengths), std::move(children));
}

bool Holds(uint64_t stored, const DataType& type) {
  const TypeKind kind = type.kind();
  if (IsInteger(kind) || kind == TypeKind::kTime)
    return stored >= orc::kByte && stored <= orc::kLong;
  if (IsTimestamp(kind)) return stored == orc::kTimestamp || stored == orc::kInstant;
  if (IsText(kind))
    return stored == orc::kString || stored == orc::kVarChar || stored == orc::kChar;
  return stored == OrcKindOf(type) && kind != TypeKind::kVector && kind != TypeKind::kVariant;
}

Result<ReaderPtr> OpenValues(const OrcStripeSource& source, uint64_t column, const DataType& type) {
  const TypeKind kind = type.kind();
  const uint64_t stored = source.file->types()[column].kind;
  if (!Holds(stored, type)) {
    return Error(ErrorKind::kCorruptTable, "its ORC column {} does not hold {}", column,
                 type.ToString());
  }
  if (!IsScalar(kind)) return OpenNested(source, column, type);
  if (IsText(kind) || IsBinary(kind)) return OpenBytes(source, column);
  if (IsTimestamp(kind)) return OpenTimestamps(source, column, type);
  if (stored == orc::kDate || (stored >= orc::kShort && stored <= orc::kLong)) {
    ARROW_ASSIGN_OR_RAISE(auto integers, source.Integers(column, orc::kData, /*is_signed=*/true));
    return std::make_unique<IntegerReader>(std::move(integers));
  }
  ARROW_ASSIGN_OR_RAISE(auto data, source.Stream(column, orc::kData));
  if (stored == orc::kBoolean) return std::make_unique<BooleanReader>(std::move(data));
  if (stored == orc::kByte) return std::make_unique<IntegerReader>(OrcByteDecoder(std::move(data)));
  if (stored == orc::kFloat) return std::make_unique<FloatReader<float>>(std::move(data));
  if (stored == orc::kDouble) return std::make_unique<FloatReader<double>>(std::move(data));
  ARROW_ASSIGN_OR_RAISE(auto scales, source.Integers(column, orc::kSecondary, /*is_signed=*/true));
  return std::make_unique<DecimalReader>(std::move(data), std::move(scales), type.scale());
}

}  // namespace

Result<OrcInputStream> OrcStripeSource::Stream(uint64_t column, orc::StreamKind kind) const {
  const auto found = footer->streams.find({column, kind});
  if (found == footer->streams.end()) return OrcInputStream(nullptr, {});
  return file->ReadStream(found->second);
}

Result<OrcIntegerDecoder> OrcStripeSource::Integers(uint64_t column, orc::StreamKind kind,
                                                    bool is_signed) const {
  ARROW_ASSIGN_OR_RAISE(OrcInputStream stream, Stream(column, kind));
  return OrcIntegerDecoder(std::move(stream), footer->encodings[column].kind >= orc::kDirectV2,
                           is_signed);
}

Result<ReaderPtr> OrcColumnReader::Open(const OrcStripeSource& source, uint64_t column,
                                        const DataType& type) {
  ARROW_ASSIGN_OR_RAISE(ReaderPtr reader, OpenValues(source, column, type));
  reader->arrow_type_ = ToArrowType(type);
  if (source.footer->streams.contains({column, orc::kPresent})) {
    ARROW_ASSIGN_OR_RAISE(OrcInputStream present, source.Stream(column, orc::kPresent));
    reader->present_.emplace(std::move(present));
  }
  return reader;
}

Result<std::shared_ptr<arrow::ArrayData>> OrcColumnReader::Read(size_t count,
                                                                std::span<const uint8_t> parent,
                                                                int64_t max_bytes) {
  const auto count_valid = [&](std::span<const uint8_t> valid) -> size_t {
    return valid.empty() ? count : std::ranges::count(valid, 1);
  };
  ByteVector own;
  if (present_) {
    ARROW_RETURN_NOT_OK(present_->Read(count_valid(parent), own));
    // Spreads the bits over the rows that have one, from the back so as to overwrite none.
    size_t next = own.size();
    own.Extend(count - next);
    for (size_t row = parent.size(); row-- > 0;) own[row] = parent[row] != 0 ? own[--next] : 0;
  }
  const std::span<const uint8_t> valid = present_ ? own.span() : parent;
  const Rows rows{count, count_valid(valid), valid, max_bytes};
  auto array = arrow::ArrayData::Make(arrow_type_, static_cast<int64_t>(count), {nullptr},
                                      static_cast<int64_t>(count - rows.value_count));
  if (rows.value_count < count) {
    ARROW_ASSIGN_OR_RAISE(array->buffers[0], arrow::internal::BytesToBits(valid));
  }
  ARROW_RETURN_NOT_OK(ReadValues(rows, *array));
  return array;
}

}  // namespace headrace
