#include "merge/batch_pieces.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_generate.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/pod_vector.h"
#include "columns/column_buffer.h"
#include "columns/data_size.h"

namespace headrace {
namespace {

struct RowPlace {
  uint32_t piece;
  uint32_t row;
};

// Gathers the values at some places among the arrays of one column.
class ColumnGather {
 public:
  ColumnGather(const arrow::RecordBatchVector& batches, size_t column,
               std::span<const RowPlace> places)
      : places_(places) {
    int64_t row_count = 0;
    for (const BatchPtr& batch : batches) {
      pieces_.push_back(batch->column_data()[column].get());
      row_count += batch->num_rows();
    }
    takes_most_ = 2 * std::ssize(places) >= row_count;
  }

  Result<std::shared_ptr<arrow::ArrayData>> Gather() const {
    const auto& type = pieces_[0]->type;
    const int64_t count = std::ssize(places_);
    if (type->id() == arrow::Type::NA) return arrow::NullArray(count).data();
    if (arrow::is_nested(type->id())) return Nested();
    arrow::BufferVector buffers = {Validity()};
    if (arrow::is_binary_like(type->id())) {
      ARROW_RETURN_NOT_OK(AddStrings(buffers));
    } else {
      buffers.push_back(FixedWidth(type->bit_width()));
    }
    return arrow::ArrayData::Make(type, count, std::move(buffers));
  }

 private:
  using BufferPtr = std::shared_ptr<arrow::Buffer>;

  static Status CheckFits(int64_t size_bytes) {
    if (size_bytes <= std::numeric_limits<int32_t>::max()) return Status::OK();
    return Error(ErrorKind::kUnsupported, "neighbouring rows have {} bytes in one column",
                 size_bytes);
  }

  // Memory gives bytes several times faster in their order than at random.
  void Prefetch(const void* data, int64_t size_bytes) const {
    constexpr int64_t kLineBytes = 64;
    for (int64_t at = 0; takes_most_ && at < size_bytes; at += kLineBytes)
      __builtin_prefetch(static_cast<const uint8_t*>(data) + at, /*rw=*/0, /*locality=*/2);
  }

  BufferPtr Validity() const {
    const auto has_nulls = [](const arrow::ArrayData* piece) { return piece->GetNullCount() > 0; };
    return std::ranges::any_of(pieces_, has_nulls) ? Bits(/*buffer=*/0) : nullptr;
  }

  // A piece that lacks the buffer has every bit set.
  BufferPtr Bits(int buffer) const {
    std::vector<std::pair<const uint8_t*, int64_t>> bitmaps;
    bitmaps.reserve(pieces_.size());
    for (const arrow::ArrayData* piece : pieces_)
      bitmaps.emplace_back(piece->GetValues<uint8_t>(buffer, 0), piece->offset);
    ByteVector bits;
    bits.Fill(arrow::bit_util::BytesForBits(std::ssize(places_)), 0);
    const RowPlace* next = places_.data();
    arrow::internal::GenerateBitsUnrolled(bits.data(), 0, std::ssize(places_), [&] {
      const RowPlace place = *next++;
      const auto [bitmap, offset] = bitmaps[place.piece];
      return bitmap == nullptr || arrow::bit_util::GetBit(bitmap, offset + place.row);
    });
    return bits.Release();
  }

  BufferPtr FixedWidth(int bit_width) const {
    switch (bit_width) {
      case 1:
        return Bits(/*buffer=*/1);
      case 8:
        return Numbers<1>();
      case 16:
        return Numbers<2>();
      case 32:
        return Numbers<4>();
      case 64:
        return Numbers<8>();
      default:
        return Numbers<16>();
    }
  }

  template <int64_t kWidth>
  BufferPtr Numbers() const {
    std::vector<const uint8_t*> starts;
    starts.reserve(pieces_.size());
    for (const arrow::ArrayData* piece : pieces_) {
      starts.push_back(piece->GetValues<uint8_t>(1, piece->offset * kWidth));
      Prefetch(starts.back(), piece->length * kWidth);
    }
    const uint8_t* const* sources = starts.data();
    ByteVector bytes;
    uint8_t* target = bytes.Extend(places_.size() * kWidth);
    for (const RowPlace place : places_) {
      std::memcpy(target, sources[place.piece] + (place.row * kWidth), kWidth);
      target += kWidth;
    }
    return bytes.Release();
  }

  Status AddStrings(arrow::BufferVector& buffers) const {
    // Copying more than a short string has is cheaper than a branch on its length.
    constexpr int32_t kBlockBytes = 48;
    struct Source {
      const int32_t* offsets;
      const uint8_t* bytes;
      int64_t last_block;  // The last offset from which a whole block can be read.
    };
    std::vector<Source> all;
    all.reserve(pieces_.size());
    for (const arrow::ArrayData* piece : pieces_) {
      all.push_back({piece->GetValues<int32_t>(1), piece->GetValues<uint8_t>(2, 0),
                     (piece->buffers[2] ? piece->buffers[2]->size() : 0) - kBlockBytes});
      Prefetch(all.back().offsets, piece->length * int64_t{sizeof(int32_t)});
    }
    const Source* sources = all.data();

    const std::span<const RowPlace> places = places_;
    PodVector<int32_t> offsets;
    PodVector<int32_t> source_offsets;
    int32_t* targets = offsets.Extend(places.size() + 1);
    int32_t* starts = source_offsets.Extend(places.size());
    int64_t size_bytes = targets[0] = 0;
    for (size_t i = 0; i < places.size(); ++i) {
      const int32_t* bounds = sources[places[i].piece].offsets + places[i].row;
      starts[i] = bounds[0];
      size_bytes += bounds[1] - bounds[0];
      targets[i + 1] = static_cast<int32_t>(size_bytes);
    }
    ARROW_RETURN_NOT_OK(CheckFits(size_bytes));

    for (size_t i = 0; i < all.size(); ++i) {
      if (const int64_t length = pieces_[i]->length; length > 0)
        Prefetch(all[i].bytes + all[i].offsets[0], all[i].offsets[length] - all[i].offsets[0]);
    }
    ByteVector bytes;
    uint8_t* out = bytes.Extend(size_bytes + kBlockBytes);
    for (size_t i = 0; i < places.size(); ++i) {
      const Source& source = sources[places[i].piece];
      const int32_t length = targets[i + 1] - targets[i];
      if (length <= kBlockBytes && starts[i] <= source.last_block) {
        std::memcpy(out + targets[i], source.bytes + starts[i], kBlockBytes);
      } else {
        CopyBytes(out + targets[i], AsText(source.bytes + starts[i], length));
      }
    }
    bytes.Truncate(size_bytes);
    buffers.insert(buffers.end(), {offsets.Release(), bytes.Release()});
    return Status::OK();
  }

  // Rows that follow each other in a piece are copied together.
  Result<std::shared_ptr<arrow::ArrayData>> Nested() const {
    const auto gathered = ColumnBuffer::Make(pieces_[0]->type);
    int64_t size_bytes = 0;
    for (size_t begin = 0, end = 1; begin < places_.size(); begin = end++) {
      const RowPlace first = places_[begin];
      while (end < places_.size() && places_[end].piece == first.piece &&
             places_[end].row == places_[end - 1].row + 1)
        ++end;
      const auto count = static_cast<int64_t>(end - begin);
      size_bytes += DataBytes(*pieces_[first.piece], first.row, first.row + count);
      ARROW_RETURN_NOT_OK(CheckFits(size_bytes));
      gathered->Append(*pieces_[first.piece], {first.row, count});
    }
    return gathered->Finish();
  }

  std::vector<const arrow::ArrayData*> pieces_;
  std::span<const RowPlace> places_;
  bool takes_most_;
};

int64_t DataBytesOf(const arrow::RecordBatchVector& batches) {
  int64_t size_bytes = 0;
  for (const BatchPtr& batch : batches) size_bytes += DataBytes(*batch, 0, batch->num_rows());
  return size_bytes;
}

}  // namespace

BatchPieces::BatchPieces(arrow::RecordBatchVector batches) : batches_(std::move(batches)) {
  for (uint32_t batch = 0; batch < batches_.size(); ++batch) {
    starts_.push_back(starts_.back() + batches_[batch]->num_rows());
    while (block_batches_.size() << kBlockBits < starts_.back()) block_batches_.push_back(batch);
  }
}

int64_t BatchPieces::row_bytes() const {
  return 1 + (DataBytesOf(batches_) / std::max<int64_t>(row_count(), 1));
}

Result<BatchPtr> BatchPieces::Gather(std::span<const uint32_t> rows, WorkerPool& pool) const {
  PodVector<RowPlace> places;
  RowPlace* next = places.Extend(rows.size());
  for (const uint32_t row : rows) {
    uint32_t batch = block_batches_[row >> kBlockBits];
    while (row >= starts_[batch + 1]) ++batch;
    *next++ = {batch, row - starts_[batch]};
  }
  arrow::ArrayDataVector columns(batches_[0]->num_columns());
  ARROW_RETURN_NOT_OK(pool.ParallelForIf(
      std::ssize(rows) * std::ssize(columns) > kParallelCells, columns.size(), [&](size_t i) {
        return ColumnGather(batches_, i, places.span()).Gather().Value(&columns[i]);
      }));
  return arrow::RecordBatch::Make(batches_[0]->schema(), std::ssize(rows), std::move(columns));
}

Result<BatchPtr> JoinBatches(arrow::RecordBatchVector batches) {
  constexpr int64_t kLargeBytes = int64_t{32} << 20;
  if (batches.size() == 1) return batches[0];
  const bool is_large = DataBytesOf(batches) > kLargeBytes;
  const std::shared_ptr<arrow::Schema> schema = batches[0]->schema();
  std::vector<arrow::ArrayVector> pieces(schema->num_fields());
  int64_t row_count = 0;
  for (const BatchPtr& batch : std::exchange(batches, {})) {
    row_count += batch->num_rows();
    for (int i = 0; i < schema->num_fields(); ++i) pieces[i].push_back(batch->column(i));
  }
  arrow::ArrayVector columns(pieces.size());
  for (size_t i = 0; i < pieces.size(); ++i) {
    // The allocator would keep the pieces' memory for a while, and cannot use it for a column.
    if (is_large) DataPool()->ReleaseUnused();
    ARROW_ASSIGN_OR_RAISE(columns[i], arrow::Concatenate(std::exchange(pieces[i], {}), DataPool()));
  }
  return arrow::RecordBatch::Make(schema, row_count, std::move(columns));
}

}  // namespace headrace
