#include "encoding/key_index.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace headrace {

void KeyIndex::PrepareFor(size_t lookup_count) {
  constexpr size_t kSlotsPerKey = 16;
  constexpr size_t kLookupsPerSlot = 32;
  // Grow makes four slots of one, which must still fit the processor's nearest cache.
  constexpr size_t kMaxSlots = 2048;
  const size_t max_slots = std::min(lookup_count / kLookupsPerSlot, kMaxSlots);
  while (slots_.size() < kSlotsPerKey * size_ && 4 * slots_.size() <= max_slots) Grow();
}

void KeyIndex::Grow() {
  PodVector<Slot> grown;
  grown.Fill(std::max<size_t>(32, 4 * slots_.size()), {0, kFree});
  const PodVector<Slot> old = std::exchange(slots_, std::move(grown));
  shift_ = 64 - std::countr_zero(slots_.size());
  for (const Slot& slot : old.span()) {
    if (slot.number == kFree) continue;
    size_t i = HomeOf(slot.key);
    while (slots_[i].number != kFree) i = (i + 1) & (slots_.size() - 1);
    slots_[i] = slot;
  }
}

}  // namespace headrace
