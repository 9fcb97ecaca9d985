#include "format/shredding/shredder.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include <arrow/array.h>

#include "base/error.h"
#include "format/shredding/stored_arrays.h"

namespace headrace {

Shredder::Shredder(ArrowTypePtr stored_type, SlotPolicy policy)
    : stored_type_(std::move(stored_type)),
      info_{.slot_count = stored_type_->num_fields() - 2},
      allocator_(policy, info_.slot_count) {}

Result<std::shared_ptr<arrow::ArrayData>> Shredder::Shred(const arrow::Array& column,
                                                          WorkerPool& pool) {
  const auto& maps = static_cast<const arrow::MapArray&>(column);
  const auto& keys = static_cast<const arrow::StringArray&>(*maps.keys());
  const int32_t first_entry = maps.value_offset(0);
  ARROW_ASSIGN_OR_RAISE(PodVector<int32_t> ids,
                        KnownIds(keys, {first_entry, maps.value_offset(maps.length())}, pool));
  PlacedEntries placed(info_.slot_count);
  for (int32_t row = 0; row < maps.length(); ++row) {
    if (maps.IsNull(row)) {
      placed.AddNullRow();
      continue;
    }
    const int32_t start = maps.value_offset(row);
    const std::span own(ids.data() + (start - first_entry), maps.value_length(row));
    for (int32_t i = 0; i < std::ssize(own); ++i) {
      if (own[i] == kNoKey) own[i] = IdOf(keys.GetView(start + i));
    }
    const std::span<SlotClaim> claims = ClaimsOf(own, start);
    allocator_.Place(claims);
    for (const SlotClaim& claim : claims) Record(claim);
    placed.AddRow(claims);
  }
  return placed.Finish(maps, stored_type_, pool);
}

// Only new keys need an order, so the others are looked up side by side.
Result<PodVector<int32_t>> Shredder::KnownIds(const arrow::StringArray& keys, Run entries,
                                              WorkerPool& pool) const {
  PodVector<int32_t> ids;
  int32_t* const out = ids.Extend(entries.size());
  constexpr int64_t kEntriesPerTask = 8192;
  ARROW_RETURN_NOT_OK(
      pool.ParallelFor((entries.size() + kEntriesPerTask - 1) / kEntriesPerTask, [&](size_t task) {
        const int64_t begin = static_cast<int64_t>(task) * kEntriesPerTask;
        for (int64_t i = begin; i < std::min(begin + kEntriesPerTask, entries.size()); ++i) {
          const std::optional<uint32_t> id = key_ids_.Find(keys.GetView(entries.begin + i));
          out[i] = id ? static_cast<int32_t>(*id) : kNoKey;
        }
        return Status::OK();
      }));
  return ids;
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

std::span<SlotClaim> Shredder::ClaimsOf(std::span<const int32_t> ids, int32_t first_entry) {
  if (claims_.size() < ids.size()) claims_.resize(ids.size());
  uint32_t count = 0;
  const uint64_t row = ++row_count_;
  for (int32_t i = 0; i < std::ssize(ids); ++i) {
    KeyUse& use = uses_[ids[i]];
    if (use.row != row) {
      use.row = row;
      use.claim = count++;
    }
    claims_[use.claim] = {ids[i], first_entry + i};
  }
  info_.max_row_width = std::max(info_.max_row_width, static_cast<int32_t>(count));
  return {claims_.data(), count};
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
         (int64_t{16} * info_.slot_count);
}

}  // namespace headrace
