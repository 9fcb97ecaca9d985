#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/format.h"
#include "base/text.h"

namespace headrace {

/// A record that could not be made a row.
struct BadRecord {
  int64_t rows_before;
  std::string_view text;
  std::string reason;
  /// The record may be any number of rows, and so cannot be set aside as one.
  bool fails_load = false;
};

/// The first thing that is wrong with each of some records. The faults of their columns, fields and
/// items go to the record, so a million bad items cost no more than one.
class Faults {
 public:
  /// Records with faults beyond this many are not noted.
  static constexpr size_t kMaxCount = 16'384;

  Faults() = default;

  /// The faults of one column or field of `outer`. `noun` and `name` must outlive the result.
  static Faults OfPart(Faults& outer, std::string_view noun, std::string_view name) {
    Faults faults;
    faults.outer_ = &outer;
    faults.noun_ = noun;
    faults.name_ = name;
    return faults;
  }

  /// For the items of lists, where list i of `outer` has those from offsets[i] to offsets[i + 1].
  static Faults OfItems(Faults& outer, std::span<const int32_t> offsets) {
    Faults faults;
    faults.outer_ = &outer;
    faults.offsets_ = offsets;
    return faults;
  }

  /// Calls `describe()` for the reason, if that is needed.
  template <typename Describe>
  void Add(size_t index, const Describe& describe) {
    Faults* records = this;
    for (; records->outer_ != nullptr; records = records->outer_) {
      records->has_any_ = true;
      index = records->OuterIndex(index);
    }
    records->has_any_ = true;
    if (!records->is_full() && !records->reasons_.contains(index))
      records->reasons_.emplace(index, Place() + describe());
  }

  bool empty() const { return !has_any_; }

  /// The methods below are only for the faults of whole records.
  bool is_full() const { return reasons_.size() == kMaxCount; }
  const std::map<size_t, std::string>& reasons() const { return reasons_; }

 private:
  size_t OuterIndex(size_t index) const {
    if (offsets_.empty()) return index;
    return std::ranges::upper_bound(offsets_, static_cast<int32_t>(index)) - offsets_.begin() - 1;
  }

  std::string Place() const {
    std::string place;
    for (const Faults* part = this; part != nullptr; part = part->outer_) {
      if (!part->noun_.empty()) place.insert(0, Format("{} {}: ", part->noun_, Quote(part->name_)));
    }
    return place;
  }

  Faults* outer_ = nullptr;
  std::string_view noun_;
  std::string_view name_;
  std::span<const int32_t> offsets_;
  bool has_any_ = false;
  std::map<size_t, std::string> reasons_;
};

}  // namespace headrace
