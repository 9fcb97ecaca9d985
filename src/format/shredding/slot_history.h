#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace headrace {

/// Chooses the number of slots of a next file, as Java does, from the widest row of each of the
/// last twenty. A few files that are far wider than the rest are left to overflow.
class SlotHistory {
 public:
  explicit SlotHistory(int32_t max_slots) : max_slots_(max_slots) {}

  void AddFile(int32_t max_row_width) {
    if (widths_.size() == 20) widths_.erase(widths_.begin());
    widths_.push_back(max_row_width);
  }

  int32_t NextSlotCount() const {
    if (widths_.empty()) return max_slots_;
    std::vector<int64_t> sorted = widths_;
    std::ranges::sort(sorted);
    const int64_t widest = sorted.back();
    const int64_t usual = sorted[(((9 * sorted.size()) + 9) / 10) - 1];  // The 90th percentile.
    const bool is_close = widest - usual <= 4 || widest <= ((5 * usual) + 3) / 4;
    return static_cast<int32_t>(std::clamp<int64_t>(is_close ? widest : usual, 1, max_slots_));
  }

 private:
  int32_t max_slots_;
  std::vector<int64_t> widths_;
};

}  // namespace headrace
