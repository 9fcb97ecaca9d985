#include "format/shredding/slot_allocator.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "format/shredding/layout.h"

namespace headrace {

size_t ClaimedSlots::MoveTo(SlotClaim* out) {
  size_t count = 0;
  for (size_t word = 0; word < bits_.size(); ++word) {
    for (uint64_t bits = std::exchange(bits_[word], 0); bits != 0; bits &= bits - 1)
      out[count++] = claims_[(64 * word) + std::countr_zero(bits)];
  }
  return count;
}

SlotAllocator::SlotAllocator(SlotPolicy policy, int32_t slot_count)
    : policy_(policy), slot_count_(slot_count), claimed_(slot_count) {
  const int32_t size = slot_count + 1;
  for (int32_t i = 0; policy == SlotPolicy::kLru && i < size; ++i)
    ring_.push_back({(i + size - 1) % size, (i + 1) % size, kNoKey});
}

void SlotAllocator::Place(std::span<SlotClaim> row) {
  if (row.empty()) return;
  if (policy_ == SlotPolicy::kLru) return PlaceByAge(row);
  if (policy_ == SlotPolicy::kSequential) std::ranges::sort(row, {}, &SlotClaim::key_id);
  for (int32_t slot = 0; slot < slot_count_ && slot < std::ssize(row); ++slot)
    row[slot].slot = slot;
}

void SlotAllocator::PlaceByAge(std::span<SlotClaim> row) {
  newcomers_.clear();
  for (const SlotClaim claim : row) {
    if (claim.key_id >= std::ssize(slot_of_key_))
      slot_of_key_.resize(claim.key_id + 1, SlotClaim::kOverflow);
    const int32_t slot = slot_of_key_[claim.key_id];
    slot == SlotClaim::kOverflow ? newcomers_.push_back(claim) : Claim(slot, claim);
  }

  std::ranges::sort(newcomers_, {}, &SlotClaim::key_id);
  auto newcomer = newcomers_.begin();
  for (; newcomer != newcomers_.end() && ring_.back().next != slot_count_; ++newcomer) {
    const int32_t oldest = ring_.back().next;
    const int32_t evicted = std::exchange(ring_[oldest].key_id, newcomer->key_id);
    if (evicted != kNoKey) {
      slot_of_key_[evicted] = SlotClaim::kOverflow;
      ++eviction_count_;
    }
    slot_of_key_[newcomer->key_id] = oldest;
    Claim(oldest, *newcomer);
  }

  // Of slots that are equally old, the lowest goes first.
  const std::span<SlotClaim> placed = row.first(claimed_.MoveTo(row.data()));
  for (const SlotClaim claim : placed) LinkAsNewest(claim.slot);
  std::copy(newcomer, newcomers_.end(), row.subspan(placed.size()).begin());
}

void SlotAllocator::Refresh(std::span<const int32_t> slots) {
  for (const int32_t slot : slots) {
    Unlink(slot);
    LinkAsNewest(slot);
  }
}

void SlotAllocator::Claim(int32_t slot, SlotClaim claim) {
  Unlink(slot);
  claimed_.Add({claim.key_id, claim.entry, slot});
}

void SlotAllocator::Unlink(int32_t slot) {
  const Link link = ring_[slot];
  ring_[link.previous].next = link.next;
  ring_[link.next].previous = link.previous;
}

void SlotAllocator::LinkAsNewest(int32_t slot) {
  const int32_t newest = std::exchange(ring_.back().previous, slot);
  ring_[newest].next = slot;
  ring_[slot].previous = newest;
  ring_[slot].next = slot_count_;
}

}  // namespace headrace
