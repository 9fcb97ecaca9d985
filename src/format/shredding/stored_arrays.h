#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <arrow/type_fwd.h>

#include "base/pod_vector.h"
#include "base/worker_pool.h"
#include "columns/array_values.h"
#include "columns/layouts.h"
#include "format/shredding/slot_allocator.h"

namespace headrace {

/// The type of a shredded map in which empty slots take no room: its slots are packed arrays, and
/// its mapping is run-end encoded. `canonical` is that of a ShreddedField with every part.
ArrowTypePtr SparseStoredType(const ArrowTypePtr& canonical);

/// Where the entries of some consecutive maps go.
class PlacedRows {
 public:
  PlacedRows(int64_t first_row, size_t entry_count);

  /// Where to write the claims of the next row, in the order in which SlotAllocator leaves them.
  SlotClaim* next_claims() { return claims_.data() + row_starts_.span().back(); }
  void EndRow(size_t claim_count);

  Run rows() const { return {first_row_, first_row_ + std::ssize(row_starts_) - 1}; }
  std::span<const SlotClaim> ClaimsOf(int64_t row) const;
  std::span<const SlotClaim> claims() const {
    return claims_.span().first(row_starts_.span().back());
  }
  int32_t max_row_width() const { return max_row_width_; }

 private:
  int64_t first_row_;
  PodVector<SlotClaim> claims_;
  PodVector<uint32_t> row_starts_;  // In `claims_`, and then the end of the last row.
  int32_t max_row_width_ = 0;
};

/// The stored form of `maps`, all of whose rows are in `parts`. `stored_type` is canonical, or a
/// SparseStoredType. Rows times slots must fit 32 bits.
Result<std::shared_ptr<arrow::ArrayData>> StoredArrayOf(const arrow::MapArray& maps,
                                                        std::span<const PlacedRows> parts,
                                                        const ArrowTypePtr& stored_type,
                                                        WorkerPool& pool);

}  // namespace headrace
