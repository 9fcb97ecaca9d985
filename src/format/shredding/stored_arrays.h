#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/type_fwd.h>

#include "base/pod_vector.h"
#include "base/worker_pool.h"
#include "columns/layouts.h"
#include "format/shredding/slot_allocator.h"

namespace headrace {

/// The type of a shredded map in which empty slots take no room: its slots are packed arrays, and
/// its mapping is run-end encoded. `canonical` is that of a ShreddedField with every part.
ArrowTypePtr SparseStoredType(const ArrowTypePtr& canonical);

/// Notes where the entries of some maps go, and then makes the stored array of those maps.
class PlacedEntries {
 public:
  explicit PlacedEntries(int32_t slot_count);

  /// Takes a row as SlotAllocator has left it. Rows times slots must fit 32 bits.
  void AddRow(std::span<const SlotClaim> claims);
  void AddNullRow();

  /// `maps` has the rows that were added. `stored_type` is canonical, or a SparseStoredType.
  Result<std::shared_ptr<arrow::ArrayData>> Finish(const arrow::MapArray& maps,
                                                   const ArrowTypePtr& stored_type,
                                                   WorkerPool& pool);

 private:
  using DataPtr = std::shared_ptr<arrow::ArrayData>;
  struct Cell {
    int32_t row;
    int32_t entry;
  };

  int32_t row_count() const { return static_cast<int32_t>(mapping_offsets_.size() - 1); }
  Result<DataPtr> Slot(std::span<const Cell> cells, const arrow::Array& values,
                       const ArrowTypePtr& type) const;
  DataPtr Mapping(const ArrowTypePtr& type);
  DataPtr Overflow(const arrow::Array& values, const ArrowTypePtr& type);

  std::vector<std::vector<Cell>> slots_;
  // The mapping of all rows, as runs of one key id.
  PodVector<int32_t> run_ids_;
  PodVector<int32_t> run_ends_;
  PodVector<int32_t> mapping_offsets_;
  PodVector<int32_t> overflow_ids_;
  PodVector<uint32_t> overflow_entries_;
  PodVector<int32_t> overflow_offsets_;
};

}  // namespace headrace
