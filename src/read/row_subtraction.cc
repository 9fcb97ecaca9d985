#include "read/row_subtraction.h"

#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include "base/bytes.h"
#include "base/ids.h"
#include "base/keyed_hash.h"
#include "columns/keep_rows.h"
#include "index/spilling_map.h"
#include "read/state_cursor.h"
#include "types/fields.h"

namespace headrace {
namespace {

void AppendCount(int64_t count, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&count), sizeof(count));
}

// Appends a cell of a canonical array. No two values of one type have the same bytes, nor does one
// start with those of another.
void AppendCell(const arrow::ArrayData& array, int64_t row, std::string& bytes) {
  const bool is_null = array.IsNull(row);
  bytes += is_null ? '\0' : '\1';
  if (is_null) return;
  const int64_t at = array.offset + row;
  const auto append_items = [&](int64_t begin, int64_t end) {
    AppendCount(end - begin, bytes);
    for (int64_t item = begin; item < end; ++item) AppendCell(*array.child_data[0], item, bytes);
  };
  const auto append_text = [&](const auto* offsets) {
    AppendCount(offsets[row + 1] - offsets[row], bytes);
    bytes.append(array.GetValues<char>(2, offsets[row]), offsets[row + 1] - offsets[row]);
  };
  switch (array.type->id()) {
    case arrow::Type::BOOL:
      bytes += arrow::bit_util::GetBit(array.buffers[1]->data(), at) ? '\1' : '\0';
      break;
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      append_text(array.GetValues<int32_t>(1));
      break;
    case arrow::Type::LARGE_BINARY:
      append_text(array.GetValues<int64_t>(1));
      break;
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      append_items(array.GetValues<int32_t>(1)[row], array.GetValues<int32_t>(1)[row + 1]);
      break;
    case arrow::Type::FIXED_SIZE_LIST: {
      const int64_t length = static_cast<const arrow::FixedSizeListType&>(*array.type).list_size();
      append_items(at * length, (at + 1) * length);
      break;
    }
    case arrow::Type::STRUCT:
      for (const auto& field : array.child_data) AppendCell(*field, at, bytes);
      break;
    default: {
      const int width = array.type->byte_width();
      bytes.append(array.GetValues<char>(1, at * width), width);
    }
  }
}

// How often each row has been seen, by its hash.
class RowCounts {
 public:
  // A reader may have no right to write beside the table, so the file is in no directory of it.
  explicit RowCounts(Storage& storage)
      : scratch_(storage, /*directory=*/"", std::numeric_limits<int64_t>::max()),
        counts_(scratch_) {}

  Status Add(const arrow::RecordBatch& rows) {
    return Update(rows, [](int64_t /*row*/, uint32_t count) { return count + 1; });
  }

  /// Takes each of `rows` from the counts, and returns those of which none was left.
  Result<PodVector<int64_t>> Subtract(const arrow::RecordBatch& rows) {
    PodVector<int64_t> unmatched;
    ARROW_RETURN_NOT_OK(Update(rows, [&](int64_t row, uint32_t count) {
      if (count == 0) unmatched.Push(row);
      return count == 0 ? 0 : count - 1;
    }));
    return unmatched;
  }

 private:
  using Map = SpillingMap<UInt128, uint32_t>;
  static constexpr int64_t kMaxMemoryBytes = int64_t{64} << 20;

  template <typename NextCount>
  Status Update(const arrow::RecordBatch& rows, const NextCount& next_count) {
    const PodVector<UInt128> hashes = HashesOf(rows);
    while (counts_.memory_bytes() > 0 &&
           counts_.memory_bytes() + counts_.GrowthBytes(hashes.size()) > kMaxMemoryBytes)
      ARROW_RETURN_NOT_OK(counts_.Shrink());
    counts_.Reserve(hashes.size());
    ARROW_ASSIGN_OR_RAISE(const PodVector<uint32_t> found, counts_.Find(hashes.span()));
    for (int64_t row = 0; row < rows.num_rows(); ++row) {
      // An earlier row of this batch may have changed the count since it was found.
      const uint32_t count =
          counts_.Emplace(hashes[row], found[row] == Map::kAbsent ? 0 : found[row]);
      counts_.Set(hashes[row], next_count(row, count));
    }
    return Status::OK();
  }

  PodVector<UInt128> HashesOf(const arrow::RecordBatch& rows) const {
    PodVector<UInt128> hashes;
    std::string bytes;
    for (int64_t row = 0; row < rows.num_rows(); ++row) {
      bytes.clear();
      for (const auto& column : rows.column_data()) AppendCell(*column, row, bytes);
      hashes.Push((UInt128{KeyedHash(high_key_, bytes)} << 64) | KeyedHash(low_key_, bytes));
    }
    return hashes;
  }

  HashKey high_key_ = {RandomBits(), RandomBits()};
  HashKey low_key_ = {RandomBits(), RandomBits()};
  ScratchFile scratch_;
  Map counts_;
};

class SubtractionScan final : public ColumnSource {
 public:
  SubtractionScan(const ScanContext& context, std::span<const FileGroup> groups,
                  std::span<const FileGroup> others, std::vector<int> columns, RowKind kind)
      : shown_(std::move(columns)),
        kind_(kind),
        subtracts_(!others.empty()),
        others_(context, others, PositionsOf(context.view->fields)),
        rows_(context, groups, subtracts_ ? PositionsOf(context.view->fields) : shown_),
        counts_(context.view->table->storage()) {}

  Result<BatchPtr> Next() override {
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr other, NextBatchOf(others_));
      if (!other) break;
      ARROW_RETURN_NOT_OK(counts_.Add(*other));
    }
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, NextBatchOf(rows_));
    if (!rows) return nullptr;
    if (subtracts_) {
      ARROW_ASSIGN_OR_RAISE(PodVector<int64_t> left, counts_.Subtract(*rows));
      ARROW_ASSIGN_OR_RAISE(rows, rows->SelectColumns(shown_));
      ARROW_ASSIGN_OR_RAISE(rows, TakeBatchRows(*rows, std::move(left)));
    }
    PodVector<RowKind> kinds;
    kinds.Fill(rows->num_rows(), kind_);
    return WithKindColumn(*rows, std::move(kinds));
  }

 private:
  static Result<BatchPtr> NextBatchOf(StateCursor& cursor) {
    cursor.Skip(cursor.count_at_hand());
    ARROW_ASSIGN_OR_RAISE(const bool has_rows, cursor.Fill());
    return has_rows ? cursor.batch() : nullptr;
  }

  std::vector<int> shown_;
  RowKind kind_;
  bool subtracts_;
  StateCursor others_;
  StateCursor rows_;
  RowCounts counts_;
};

}  // namespace

std::unique_ptr<ColumnSource> ScanSubtraction(const ScanContext& context,
                                              std::span<const FileGroup> groups,
                                              std::span<const FileGroup> others,
                                              const std::vector<int>& columns, RowKind kind) {
  return std::make_unique<SubtractionScan>(context, groups, others, columns, kind);
}

}  // namespace headrace
