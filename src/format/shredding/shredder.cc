#include "format/shredding/shredder.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include <arrow/array.h>

#include "base/error.h"
#include "columns/array_values.h"
#include "columns/data_size.h"
#include "format/shredding/stored_arrays.h"

namespace headrace {

// Some rows, which one thread works on.
struct Shredder::Part {
  Run rows;
  PodVector<int32_t> key_ids = {};  // Of each entry. A new key has kNoKey.
  std::optional<PlacedRows> placed = {};
  // If the rows were placed without the allocator, their slots from the longest unused.
  std::vector<int32_t> used_slots = {};
};

Shredder::Shredder(ArrowTypePtr stored_type, SlotPolicy policy)
    : stored_type_(std::move(stored_type)),
      info_{.slot_count = stored_type_->num_fields() - 2},
      allocator_(policy, info_.slot_count) {}

// Only new keys and evictions depend on the rows before. So all parts are first placed side by side
// as if there were none, and a part for which that proves wrong is placed again in its turn.
Result<std::shared_ptr<arrow::ArrayData>> Shredder::Shred(const arrow::Array& column,
                                                          WorkerPool& pool) {
  constexpr int64_t kEntriesPerPart = 16'384;
  const auto& maps = static_cast<const arrow::MapArray&>(column);
  std::vector<Part> parts;
  for (int64_t begin = 0; begin < maps.length(); begin = parts.back().rows.end) {
    const auto entries_until = [&](int64_t end) {
      return maps.value_offset(end) - maps.value_offset(begin);
    };
    parts.push_back(
        {{begin, FirstEndReaching(begin, maps.length(), kEntriesPerPart, entries_until)}});
  }
  ARROW_RETURN_NOT_OK(pool.ParallelFor(parts.size(), [&](size_t i) {
    LookUpKeys(maps, parts[i]);
    PlaceInKeptSlots(maps, parts[i]);
    return Status::OK();
  }));

  const int64_t eviction_count = allocator_.eviction_count();
  std::vector<PlacedRows> placed;
  for (Part& part : parts) {
    if (part.placed && allocator_.eviction_count() == eviction_count) {
      allocator_.Refresh(part.used_slots);
    } else {
      PlaceRowByRow(maps, part);
    }
    placed.push_back(std::move(part.placed.value()));
    info_.max_row_width = std::max(info_.max_row_width, placed.back().max_row_width());
  }
  return StoredArrayOf(maps, placed, stored_type_, pool);
}

void Shredder::LookUpKeys(const arrow::MapArray& maps, Part& part) const {
  const auto& keys = static_cast<const arrow::StringArray&>(*maps.keys());
  const Run entries = {maps.value_offset(part.rows.begin), maps.value_offset(part.rows.end)};
  int32_t* next = part.key_ids.Extend(entries.size());
  for (int64_t entry = entries.begin; entry < entries.end; ++entry) {
    const std::optional<uint32_t> id = key_ids_.Find(keys.GetView(entry));
    *next++ = id ? static_cast<int32_t>(*id) : kNoKey;
  }
}

// Leaves the part unplaced if any of its keys has no slot.
void Shredder::PlaceInKeptSlots(const arrow::MapArray& maps, Part& part) const {
  const int32_t first_entry = maps.value_offset(part.rows.begin);
  PlacedRows placed(part.rows.begin, part.key_ids.size());
  ClaimedSlots claimed(info_.slot_count);
  std::vector<int64_t> last_rows(info_.slot_count, -1);
  for (int64_t row = part.rows.begin; row < part.rows.end; ++row) {
    const int32_t end = maps.IsValid(row) ? maps.value_offset(row + 1) : 0;
    for (int32_t entry = maps.value_offset(row); entry < end; ++entry) {
      const int32_t id = part.key_ids[entry - first_entry];
      const int32_t slot = allocator_.KeptSlotOf(id);
      if (slot == SlotClaim::kOverflow) return;
      claimed.Add({id, entry, slot});
      last_rows[slot] = row;
    }
    placed.EndRow(claimed.MoveTo(placed.next_claims()));
  }
  for (int32_t slot = 0; slot < info_.slot_count; ++slot) {
    if (last_rows[slot] >= 0) part.used_slots.push_back(slot);
  }
  std::ranges::stable_sort(part.used_slots, {}, [&](int32_t slot) { return last_rows[slot]; });
  part.placed = std::move(placed);
}

void Shredder::PlaceRowByRow(const arrow::MapArray& maps, Part& part) {
  const auto& keys = static_cast<const arrow::StringArray&>(*maps.keys());
  const int32_t first_entry = maps.value_offset(part.rows.begin);
  PlacedRows& placed = part.placed.emplace(part.rows.begin, part.key_ids.size());
  for (int64_t row = part.rows.begin; row < part.rows.end; ++row) {
    const int32_t start = maps.value_offset(row);
    const std::span ids(part.key_ids.data() + (start - first_entry),
                        maps.IsValid(row) ? maps.value_length(row) : 0);
    for (int32_t i = 0; i < std::ssize(ids); ++i) {
      if (ids[i] == kNoKey) ids[i] = IdOf(keys.GetView(start + i));
    }
    const std::span<SlotClaim> claims = ClaimsOf(ids, start, placed.next_claims());
    allocator_.Place(claims);
    for (const SlotClaim& claim : claims) Record(claim);
    placed.EndRow(claims.size());
  }
}

int32_t Shredder::IdOf(std::string_view key) {
  const auto id = static_cast<int32_t>(key_ids_.FindOrAdd(key));
  if (id == std::ssize(info_.keys)) {
    info_.keys.push_back({std::string(key)});
    uses_.emplace_back();
    footer_bytes_ += std::ssize(key) + 24;
  }
  return id;
}

std::span<SlotClaim> Shredder::ClaimsOf(std::span<const int32_t> ids, int32_t first_entry,
                                        SlotClaim* claims) {
  uint32_t count = 0;
  const uint64_t row = ++row_count_;
  for (int32_t i = 0; i < std::ssize(ids); ++i) {
    KeyUse& use = uses_[ids[i]];
    if (use.row != row) {
      use.row = row;
      use.claim = count++;
    }
    claims[use.claim] = {ids[i], first_entry + i};
  }
  return {claims, count};
}

void Shredder::Record(const SlotClaim& claim) {
  if (std::exchange(uses_[claim.key_id].slot, claim.slot) == claim.slot) return;
  ShreddingInfo::Key& key = info_.keys[claim.key_id];
  if (claim.slot == SlotClaim::kOverflow) {
    key.overflows = true;
  } else if (const auto place = std::ranges::lower_bound(key.slots, claim.slot);
             place == key.slots.end() || *place != claim.slot) {
    key.slots.insert(place, claim.slot);
    footer_bytes_ += 4;
  }
}

int64_t Shredder::memory_bytes() const {
  // What one key takes in memory, with its heap blocks.
  constexpr int64_t kBytesPerKey = sizeof(ShreddingInfo::Key) + sizeof(KeyUse) + 48;
  return key_ids_.memory_bytes() + footer_bytes_ + (kBytesPerKey * std::ssize(info_.keys)) +
         (int64_t{24} * info_.slot_count);
}

}  // namespace headrace
