#include "encoding/key_index.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace headrace {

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
