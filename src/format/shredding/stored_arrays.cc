#include "format/shredding/stored_arrays.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include "base/error.h"
#include "columns/column_buffer.h"
#include "columns/conform.h"
#include "columns/packed_array.h"
#include "format/shredding/layout.h"

namespace headrace {
namespace {

std::shared_ptr<arrow::ArrayData> Int32s(PodVector<int32_t>& values,
                                         std::shared_ptr<arrow::Buffer> validity = nullptr) {
  const int64_t count = std::ssize(values);
  return arrow::ArrayData::Make(arrow::int32(), count, {std::move(validity), values.Release()});
}

std::shared_ptr<arrow::ArrayData> ValuesAt(const arrow::Array& values,
                                           std::span<const uint32_t> entries) {
  const auto gathered = ColumnBuffer::Make(values.type());
  gathered->Append(*values.data(), {0, std::ssize(entries), entries.data()});
  return gathered->Finish();
}

ByteVector ClearBits(int64_t count) {
  ByteVector bits;
  bits.Fill(arrow::bit_util::BytesForBits(count), 0);
  return bits;
}

}  // namespace

ArrowTypePtr SparseStoredType(const ArrowTypePtr& canonical) {
  arrow::FieldVector parts = canonical->fields();
  parts.front() =
      parts.front()->WithType(arrow::list(arrow::run_end_encoded(arrow::int32(), arrow::int32())));
  const ArrowTypePtr packed = PackedType(parts[1]->type());
  for (size_t i = 1; i + 1 < parts.size(); ++i) parts[i] = parts[i]->WithType(packed);
  return arrow::struct_(parts);
}

PlacedEntries::PlacedEntries(int32_t slot_count) : slots_(slot_count) {
  mapping_offsets_.Push(0);
  overflow_offsets_.Push(0);
}

void PlacedEntries::AddRow(std::span<const SlotClaim> claims) {
  const int32_t row = row_count();
  const int32_t start = mapping_offsets_[row];
  // Each entry is a run, and may follow one of empty slots.
  size_t run_count = run_ids_.size();
  int32_t end = run_count == 0 ? 0 : run_ends_[run_count - 1];
  run_ids_.Extend(2 * claims.size());
  run_ends_.Extend(2 * claims.size());
  int32_t* ids = run_ids_.data();
  int32_t* ends = run_ends_.data();
  for (const SlotClaim claim : claims) {
    if (claim.slot == SlotClaim::kOverflow) {
      overflow_ids_.Push(claim.key_id);
      overflow_entries_.Push(claim.entry);
      continue;
    }
    slots_[claim.slot].push_back({row, claim.entry});
    ids[run_count] = kNoKey;
    ends[run_count] = start + claim.slot;
    run_count += end < start + claim.slot ? 1 : 0;
    ids[run_count] = claim.key_id;
    ends[run_count++] = end = start + claim.slot + 1;
  }
  run_ids_.Truncate(run_count);
  run_ends_.Truncate(run_count);
  mapping_offsets_.Push(start + static_cast<int32_t>(slots_.size()));
  overflow_offsets_.Push(static_cast<int32_t>(overflow_ids_.size()));
}

void PlacedEntries::AddNullRow() {
  mapping_offsets_.Push(mapping_offsets_.span().back());
  overflow_offsets_.Push(overflow_offsets_.span().back());
}

// Slots that none of the rows uses share one array.
Result<PlacedEntries::DataPtr> PlacedEntries::Finish(const arrow::MapArray& maps,
                                                     const ArrowTypePtr& stored_type,
                                                     WorkerPool& pool) {
  const arrow::Array& values = *maps.items();
  const ArrowTypePtr& slot_type = stored_type->field(1)->type();
  arrow::ArrayDataVector parts(stored_type->num_fields());
  ARROW_ASSIGN_OR_RAISE(const DataPtr unused, Slot({}, values, slot_type));
  ARROW_RETURN_NOT_OK(pool.ParallelForIf(
      mapping_offsets_.span().back() > kParallelCells, slots_.size(), [&](size_t slot) {
        return (slots_[slot].empty() ? unused : Slot(slots_[slot], values, slot_type))
            .Value(&parts[slot + 1]);
      }));
  parts.back() = Overflow(values, stored_type->fields().back()->type());
  parts.front() = Mapping(stored_type->field(0)->type());
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityFromZero(maps));
  return arrow::ArrayData::Make(stored_type, maps.length(), {std::move(validity)}, std::move(parts),
                                maps.null_count());
}

// Null in the rows that have no cell.
Result<PlacedEntries::DataPtr> PlacedEntries::Slot(std::span<const Cell> cells,
                                                   const arrow::Array& values,
                                                   const ArrowTypePtr& type) const {
  ByteVector validity = ClearBits(row_count());
  if (type->id() == arrow::Type::EXTENSION) {
    PodVector<uint32_t> entries;
    entries.Reserve(cells.size());
    const bool has_nulls = values.null_count() > 0;
    for (const Cell cell : cells) {
      if (has_nulls && values.IsNull(cell.entry)) continue;
      entries.Push(cell.entry);
      arrow::bit_util::SetBit(validity.data(), cell.row);
    }
    return MakePacked(type, row_count(), validity.Release(), ValuesAt(values, entries.span()));
  }
  if (cells.empty()) {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr nulls, arrow::MakeArrayOfNull(type, row_count()));
    return nulls->data();
  }
  PodVector<int32_t> entries;
  entries.Fill(row_count(), 0);
  for (const Cell cell : cells) {
    entries[cell.row] = cell.entry;
    arrow::bit_util::SetBit(validity.data(), cell.row);
  }
  const arrow::Int32Array indices(Int32s(entries, validity.Release()));
  ARROW_ASSIGN_OR_RAISE(
      const ArrayPtr taken,
      arrow::compute::Take(values, indices, arrow::compute::TakeOptions::NoBoundsCheck()));
  return taken->data();
}

PlacedEntries::DataPtr PlacedEntries::Mapping(const ArrowTypePtr& type) {
  const int32_t list_count = row_count();
  const int32_t length = mapping_offsets_.span().back();
  if (length > (run_ends_.empty() ? 0 : run_ends_.span().back())) {
    run_ids_.Push(kNoKey);
    run_ends_.Push(length);
  }
  DataPtr ids;
  if (const ArrowTypePtr& of_ids = type->field(0)->type(); of_ids->id() == arrow::Type::INT32) {
    PodVector<int32_t> all;
    all.Reserve(length);
    for (size_t run = 0; run < run_ids_.size(); ++run)
      all.Fill(run_ends_[run] - all.size(), run_ids_[run]);
    ids = Int32s(all);
  } else {
    ids = arrow::ArrayData::Make(of_ids, length, {nullptr}, {Int32s(run_ends_), Int32s(run_ids_)},
                                 /*null_count=*/0);
  }
  return arrow::ArrayData::Make(type, list_count, {nullptr, mapping_offsets_.Release()},
                                {std::move(ids)}, /*null_count=*/0);
}

PlacedEntries::DataPtr PlacedEntries::Overflow(const arrow::Array& values,
                                               const ArrowTypePtr& type) {
  ByteVector validity = ClearBits(row_count());
  for (int32_t row = 0; row < row_count(); ++row) {
    if (overflow_offsets_[row] < overflow_offsets_[row + 1])
      arrow::bit_util::SetBit(validity.data(), row);
  }
  return arrow::MapArray(type, row_count(), overflow_offsets_.Release(),
                         arrow::MakeArray(Int32s(overflow_ids_)),
                         arrow::MakeArray(ValuesAt(values, overflow_entries_.span())),
                         validity.Release())
      .data();
}

}  // namespace headrace
