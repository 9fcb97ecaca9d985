#include "format/shredding/slot_allocator.h"

#include <algorithm>

#include "format/shredding/layout.h"

namespace headrace {

SlotAllocator::SlotAllocator(SlotPolicy policy, int32_t slot_count)
    : policy_(policy), slot_count_(slot_count) {
  const int32_t size = slot_count + 1;
  for (int32_t i = 0; policy == SlotPolicy::kLru && i < size; ++i)
    ring_.push_back({(i + size - 1) % size, (i + 1) % size, kNoKey});
}

void SlotAllocator::Place(std::span<SlotClaim> row) {
  if (row.empty()) return;
  if (policy_ != SlotPolicy::kPlain) std::ranges::sort(row, {}, &SlotClaim::key_id);
  if (policy_ == SlotPolicy::kLru) return PlaceByAge(row);
  for (int32_t slot = 0; slot < slot_count_ && slot < std::ssize(row); ++slot)
    row[slot].slot = slot;
}

void SlotAllocator::PlaceByAge(std::span<SlotClaim> row) {
  if (row.back().key_id >= std::ssize(slot_of_key_))
    slot_of_key_.resize(row.back().key_id + 1, SlotClaim::kOverflow);
  for (SlotClaim& claim : row) {
    if (const int32_t slot = slot_of_key_[claim.key_id]; slot != SlotClaim::kOverflow)
      Claim(slot, claim);
  }
  Link& end = ring_.back();
  for (SlotClaim& claim : row) {
    const int32_t oldest = end.next;
    if (claim.slot != SlotClaim::kOverflow || oldest == slot_count_) continue;
    const int32_t evicted = std::exchange(ring_[oldest].key_id, claim.key_id);
    if (evicted != kNoKey) slot_of_key_[evicted] = SlotClaim::kOverflow;
    slot_of_key_[claim.key_id] = oldest;
    Claim(oldest, claim);
  }

  // Of slots that are equally old, the lowest goes first.
  std::ranges::sort(claimed_);
  for (const int32_t slot : claimed_) {
    ring_[slot].previous = end.previous;
    ring_[slot].next = slot_count_;
    ring_[end.previous].next = slot;
    end.previous = slot;
  }
  claimed_.clear();
}

void SlotAllocator::Claim(int32_t slot, SlotClaim& claim) {
  const Link link = ring_[slot];
  ring_[link.previous].next = link.next;
  ring_[link.next].previous = link.previous;
  claimed_.push_back(slot);
  claim.slot = slot;
}

}  // namespace headrace
