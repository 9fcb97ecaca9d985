#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

#include "base/worker_pool.h"
#include "columns/layouts.h"
#include "encoding/key_index.h"
#include "format/shredding/layout.h"
#include "format/shredding/slot_allocator.h"

namespace headrace {

/// Turns the maps of one column of one file into their stored form, and gathers what the file's
/// footer must say of them. Of a key that a map has twice, the last value is stored.
class Shredder {
 public:
  /// `stored_type` is that of a ShreddedField with every part, or the SparseStoredType of that.
  Shredder(ArrowTypePtr stored_type, SlotPolicy policy);

  /// `column` is canonical.
  Result<std::shared_ptr<arrow::ArrayData>> Shred(const arrow::Array& column, WorkerPool& pool);

  const ShreddingInfo& info() const { return info_; }

  /// About how large the metadata of info() is before it is compressed.
  int64_t footer_bytes() const { return footer_bytes_; }
  int64_t memory_bytes() const;

 private:
  // The last time that a key was met.
  struct KeyUse {
    uint64_t row = 0;    // Counted from 1.
    uint32_t claim = 0;  // Its position among the claims of that row.
    int32_t slot = std::numeric_limits<int32_t>::min();
  };

  struct Part;

  void LookUpKeys(const arrow::MapArray& maps, Part& part) const;
  void PlaceInKeptSlots(const arrow::MapArray& maps, Part& part) const;
  void PlaceRowByRow(const arrow::MapArray& maps, Part& part);
  int32_t IdOf(std::string_view key);
  /// Writes a claim for each distinct key of a row.
  std::span<SlotClaim> ClaimsOf(std::span<const int32_t> ids, int32_t first_entry,
                                SlotClaim* claims);
  void Record(const SlotClaim& claim);

  ArrowTypePtr stored_type_;
  ShreddingInfo info_;
  SlotAllocator allocator_;
  BytesIndex key_ids_;
  int64_t footer_bytes_ = 0;
  uint64_t row_count_ = 0;
  std::vector<KeyUse> uses_;  // By key id.
};

}  // namespace headrace
