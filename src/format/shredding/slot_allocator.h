#pragma once

#include <cstddef>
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

/// Puts the claims of a row in the order of their slots, with no comparing.
class ClaimedSlots {
 public:
  explicit ClaimedSlots(int32_t slot_count) : claims_(slot_count), bits_((slot_count + 63) / 64) {}

  /// It replaces an earlier claim of the same slot.
  void Add(SlotClaim claim) {
    const auto slot = static_cast<uint32_t>(claim.slot);
    claims_[slot] = claim;
    bits_[slot / 64] |= uint64_t{1} << (slot % 64);
  }

  /// Writes the claims to `out` and forgets them. Returns how many there were.
  size_t MoveTo(SlotClaim* out);

 private:
  std::vector<SlotClaim> claims_;  // By slot.
  std::vector<uint64_t> bits_;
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

  /// The slot that a key keeps until another evicts it, or kOverflow. Rows of only such keys need
  /// no Place, if Refresh is told of their slots.
  int32_t KeptSlotOf(int32_t key_id) const {
    return static_cast<size_t>(key_id) < slot_of_key_.size() ? slot_of_key_[key_id]
                                                             : SlotClaim::kOverflow;
  }
  /// Makes each of the slots in turn the last to be evicted.
  void Refresh(std::span<const int32_t> slots);
  int64_t eviction_count() const { return eviction_count_; }

 private:
  // A ring of the slots, from the longest unused. The last link is its start and end.
  struct Link {
    int32_t previous;
    int32_t next;
    int32_t key_id;
  };

  void PlaceByAge(std::span<SlotClaim> row);
  void Claim(int32_t slot, SlotClaim claim);
  void Unlink(int32_t slot);
  void LinkAsNewest(int32_t slot);

  SlotPolicy policy_;
  int32_t slot_count_;
  std::vector<Link> ring_;
  std::vector<int32_t> slot_of_key_;
  int64_t eviction_count_ = 0;
  ClaimedSlots claimed_;              // By the current row. Those slots are out of the ring.
  std::vector<SlotClaim> newcomers_;  // The claims of the current row whose keys have no slot.
};

}  // namespace headrace
