#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "format/shredding/settings.h"

namespace headrace {

/// One entry of a map.
struct SlotClaim {
  static constexpr int32_t kOverflow = -1;

  int32_t key_id;
  int32_t entry;  ///< The position of its value among the map's entries.
  int32_t slot = kOverflow;
};

/// Places the keys of one file's rows as Java's policies do:
///
///   plain        the first keys of the row
///   sequential   the lowest key ids of the row
///   lru          a key keeps its slot from row to row, until it is the longest unused and another
///                needs one
class SlotAllocator {
 public:
  SlotAllocator(SlotPolicy policy, int32_t slot_count);

  /// Takes a row's distinct keys in their order. Leaves them in the order of their slots, and then
  /// those that overflow in the order in which they are stored.
  void Place(std::span<SlotClaim> row);

 private:
  // A ring of the slots, from the longest unused. The last link is its start and end.
  struct Link {
    int32_t previous;
    int32_t next;
    int32_t key_id;
    int32_t entry = 0;  // In the row that has claimed the slot last.
  };

  void PlaceByAge(std::span<SlotClaim> row);
  void Claim(int32_t slot, int32_t entry);
  void Renew(int32_t slot);

  SlotPolicy policy_;
  int32_t slot_count_;
  std::vector<Link> ring_;
  std::vector<int32_t> slot_of_key_;
  // A bit for each slot that the current row has claimed, and which is so out of the ring.
  std::vector<uint64_t> claimed_;
  std::vector<SlotClaim> newcomers_;  // The claims of the current row whose keys have no slot.
};

}  // namespace headrace
