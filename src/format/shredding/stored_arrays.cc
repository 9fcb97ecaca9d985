#include "format/shredding/stored_arrays.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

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

std::shared_ptr<arrow::ArrayData> Int32s(PodVector<int32_t>& values) {
  const int64_t count = std::ssize(values);
  return arrow::ArrayData::Make(arrow::int32(), count, {nullptr, values.Release()});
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

// Turns the claims, which are by row, into arrays, which are by slot.
class Assembly {
 public:
  using DataPtr = std::shared_ptr<arrow::ArrayData>;

  Assembly(const arrow::MapArray& maps, std::span<const PlacedRows> parts, ArrowTypePtr type)
      : maps_(&maps),
        values_(maps.items().get()),
        placed_(parts),
        type_(std::move(type)),
        slot_count_(type_->num_fields() - 2),
        parts_(parts.size()) {
    int32_t* offsets = mapping_offsets_.Extend(row_count() + 1);
    offsets[0] = 0;
    for (int64_t row = 0; row < row_count(); ++row)
      offsets[row + 1] = offsets[row] + (maps.IsValid(row) ? slot_count_ : 0);
  }

  Result<DataPtr> Finish(WorkerPool& pool) {
    ARROW_RETURN_NOT_OK(pool.ParallelFor(parts_.size(), [&](size_t i) {
      SortCells(placed_[i], parts_[i]);
      FindRuns(placed_[i], parts_[i]);
      return Status::OK();
    }));
    // Slots that none of the rows uses share one array.
    ARROW_ASSIGN_OR_RAISE(const DataPtr unused, UnusedSlot());
    arrow::ArrayDataVector children(type_->num_fields());
    const auto child_at = [&](int32_t i) -> Result<DataPtr> {
      if (i == 0) return Mapping();
      if (i > slot_count_) return Overflow();
      const size_t cell_count = CellCountOf(i - 1);
      if (cell_count == 0) return DataPtr(unused);
      return is_sparse() ? PackedSlot(i - 1, cell_count) : CanonicalSlot(i - 1);
    };
    ARROW_RETURN_NOT_OK(pool.ParallelForIf(
        row_count() * slot_count_ > kParallelCells, children.size(),
        [&](size_t i) { return child_at(static_cast<int32_t>(i)).Value(&children[i]); }));
    ARROW_ASSIGN_OR_RAISE(auto validity, ValidityFromZero(*maps_));
    return arrow::ArrayData::Make(type_, row_count(), {std::move(validity)}, std::move(children),
                                  maps_->null_count());
  }

 private:
  struct Cell {
    uint32_t row;
    uint32_t entry;
  };

  struct Part {
    std::span<const Cell> CellsOf(int32_t slot) const {
      return cells.span().subspan(slot_starts[slot], slot_starts[slot + 1] - slot_starts[slot]);
    }

    PodVector<Cell> cells;  // Those whose values are not null, by slot.
    std::vector<size_t> slot_starts;
    bool overflows = false;
    // The mapping, as runs of one key id.
    PodVector<int32_t> run_ids;
    PodVector<int32_t> run_ends;
  };

  int64_t row_count() const { return maps_->length(); }
  const ArrowTypePtr& slot_type() const { return type_->field(1)->type(); }
  bool is_sparse() const { return slot_type()->id() == arrow::Type::EXTENSION; }

  void SortCells(const PlacedRows& placed, Part& part) const {
    const arrow::Array* nulls = values_->null_count() > 0 ? values_ : nullptr;
    const auto is_cell = [nulls](SlotClaim claim) {
      return claim.slot != SlotClaim::kOverflow &&
             (nulls == nullptr || nulls->IsValid(claim.entry));
    };
    std::vector<size_t> next(slot_count_ + 1);
    for (const SlotClaim claim : placed.claims()) {
      if (is_cell(claim)) ++next[claim.slot + 1];
    }
    std::partial_sum(next.begin(), next.end(), next.begin());
    part.slot_starts = next;
    Cell* cells = part.cells.Extend(next.back());
    const Run rows = placed.rows();
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      for (const SlotClaim claim : placed.ClaimsOf(row)) {
        if (!is_cell(claim)) continue;
        cells[next[claim.slot]++] = {static_cast<uint32_t>(row),
                                     static_cast<uint32_t>(claim.entry)};
      }
    }
  }

  void FindRuns(const PlacedRows& placed, Part& part) const {
    int32_t* ids = part.run_ids.Extend((2 * placed.claims().size()) + 1);
    int32_t* ends = part.run_ends.Extend(part.run_ids.size());
    const Run rows = placed.rows();
    size_t count = 0;
    int32_t end = mapping_offsets_[rows.begin];
    const auto leave_empty_until = [&](int32_t position) {
      ids[count] = kNoKey;
      ends[count] = position;
      count += end < position ? 1 : 0;
    };
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const int32_t start = mapping_offsets_[row];
      for (const SlotClaim claim : placed.ClaimsOf(row)) {
        if (claim.slot == SlotClaim::kOverflow) {
          part.overflows = true;
          break;
        }
        leave_empty_until(start + claim.slot);
        ids[count] = claim.key_id;
        ends[count++] = end = start + claim.slot + 1;
      }
    }
    leave_empty_until(mapping_offsets_[rows.end]);
    part.run_ids.Truncate(count);
    part.run_ends.Truncate(count);
  }

  size_t CellCountOf(int32_t slot) const {
    size_t count = 0;
    for (const Part& part : parts_) count += part.CellsOf(slot).size();
    return count;
  }

  // Returns the validity of the slot.
  template <typename Visit>
  std::shared_ptr<arrow::Buffer> VisitCells(int32_t slot, const Visit& visit) const {
    ByteVector validity = ClearBits(row_count());
    uint8_t* bits = validity.data();
    for (const Part& part : parts_) {
      for (const Cell cell : part.CellsOf(slot)) {
        visit(cell);
        arrow::bit_util::SetBit(bits, cell.row);
      }
    }
    return validity.Release();
  }

  Result<DataPtr> UnusedSlot() const {
    if (is_sparse())
      return MakePacked(slot_type(), row_count(), ClearBits(row_count()).Release(),
                        ValuesAt(*values_, {}));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr nulls, arrow::MakeArrayOfNull(slot_type(), row_count()));
    return nulls->data();
  }

  DataPtr PackedSlot(int32_t slot, size_t cell_count) const {
    PodVector<uint32_t> entries;
    uint32_t* next = entries.Extend(cell_count);
    auto validity = VisitCells(slot, [&](Cell cell) { *next++ = cell.entry; });
    return MakePacked(slot_type(), row_count(), std::move(validity),
                      ValuesAt(*values_, entries.span()));
  }

  Result<DataPtr> CanonicalSlot(int32_t slot) const {
    PodVector<uint32_t> entries;
    entries.Fill(row_count(), 0);
    const auto validity = VisitCells(slot, [&](Cell cell) { entries[cell.row] = cell.entry; });
    const arrow::UInt32Array indices(row_count(), entries.Release(), validity);
    ARROW_ASSIGN_OR_RAISE(
        const ArrayPtr taken,
        arrow::compute::Take(*values_, indices, arrow::compute::TakeOptions::NoBoundsCheck()));
    return taken->data();
  }

  PodVector<int32_t> Joined(PodVector<int32_t> Part::* of_part) const {
    size_t count = 0;
    for (const Part& part : parts_) count += (part.*of_part).size();
    PodVector<int32_t> all;
    all.Reserve(count);
    for (const Part& part : parts_) all.Append((part.*of_part).data(), (part.*of_part).size());
    return all;
  }

  DataPtr Mapping() {
    const ArrowTypePtr& type = type_->field(0)->type();
    const int32_t length = mapping_offsets_[row_count()];
    PodVector<int32_t> ids = Joined(&Part::run_ids);
    PodVector<int32_t> ends = Joined(&Part::run_ends);
    DataPtr elements;
    if (is_sparse()) {
      elements = arrow::ArrayData::Make(type->field(0)->type(), length, {nullptr},
                                        {Int32s(ends), Int32s(ids)}, /*null_count=*/0);
    } else {
      PodVector<int32_t> all;
      all.Reserve(length);
      for (size_t run = 0; run < ids.size(); ++run) all.Fill(ends[run] - all.size(), ids[run]);
      elements = Int32s(all);
    }
    return arrow::ArrayData::Make(type, row_count(), {nullptr, mapping_offsets_.Release()},
                                  {std::move(elements)}, /*null_count=*/0);
  }

  // Null in the rows whose entries all have slots.
  DataPtr Overflow() const {
    PodVector<int32_t> offsets;
    PodVector<int32_t> ids;
    PodVector<uint32_t> entries;
    ByteVector validity = ClearBits(row_count());
    offsets.Fill(row_count() + 1, 0);
    for (size_t i = 0; i < parts_.size(); ++i) {
      const Run rows = placed_[i].rows();
      for (int64_t row = rows.begin; parts_[i].overflows && row < rows.end; ++row) {
        for (const SlotClaim claim : placed_[i].ClaimsOf(row)) {
          if (claim.slot != SlotClaim::kOverflow) continue;
          ids.Push(claim.key_id);
          entries.Push(claim.entry);
          ++offsets[row + 1];
          arrow::bit_util::SetBit(validity.data(), row);
        }
      }
    }
    std::partial_sum(offsets.data(), offsets.data() + offsets.size(), offsets.data());
    return arrow::MapArray(type_->fields().back()->type(), row_count(), offsets.Release(),
                           arrow::MakeArray(Int32s(ids)),
                           arrow::MakeArray(ValuesAt(*values_, entries.span())), validity.Release())
        .data();
  }

  const arrow::MapArray* maps_;
  const arrow::Array* values_;
  std::span<const PlacedRows> placed_;
  ArrowTypePtr type_;
  int32_t slot_count_;
  std::vector<Part> parts_;
  PodVector<int32_t> mapping_offsets_;
};

}  // namespace

ArrowTypePtr SparseStoredType(const ArrowTypePtr& canonical) {
  arrow::FieldVector parts = canonical->fields();
  parts.front() =
      parts.front()->WithType(arrow::list(arrow::run_end_encoded(arrow::int32(), arrow::int32())));
  const ArrowTypePtr packed = PackedType(parts[1]->type());
  for (size_t i = 1; i + 1 < parts.size(); ++i) parts[i] = parts[i]->WithType(packed);
  return arrow::struct_(parts);
}

PlacedRows::PlacedRows(int64_t first_row, size_t entry_count) : first_row_(first_row) {
  claims_.Extend(entry_count);
  row_starts_.Push(0);
}

void PlacedRows::EndRow(size_t claim_count) {
  row_starts_.Push(row_starts_.span().back() + claim_count);
  max_row_width_ = std::max(max_row_width_, static_cast<int32_t>(claim_count));
}

std::span<const SlotClaim> PlacedRows::ClaimsOf(int64_t row) const {
  const uint32_t* starts = &row_starts_[row - first_row_];
  return claims_.span().subspan(starts[0], starts[1] - starts[0]);
}

Result<std::shared_ptr<arrow::ArrayData>> StoredArrayOf(const arrow::MapArray& maps,
                                                        std::span<const PlacedRows> parts,
                                                        const ArrowTypePtr& stored_type,
                                                        WorkerPool& pool) {
  return Assembly(maps, parts, stored_type).Finish(pool);
}

}  // namespace headrace
