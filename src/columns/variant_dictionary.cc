#include "columns/variant_dictionary.h"

#include <bit>

#include "base/ids.h"
#include "base/keyed_hash.h"

namespace headrace {
namespace {

// Keys are data, so their hashes must not be predictable.
uint64_t HashOfVariantKey(std::string_view key) {
  static const HashKey kSecret{RandomBits(), RandomBits()};
  return KeyedHash(kSecret, key);
}

}  // namespace

void VariantDictionary::Clear() {
  keys_.clear();
  ends_.clear();
  slots_.clear();
}

uint32_t VariantDictionary::Add(std::string_view key) {
  keys_ += key;
  ends_.push_back(static_cast<uint32_t>(keys_.size()));
  return static_cast<uint32_t>(size() - 1);
}

uint32_t VariantDictionary::FindOrAdd(std::string_view wanted) {
  constexpr size_t kMaxScannedKeys = 32;
  if (size() <= kMaxScannedKeys) {
    for (uint32_t id = 0; id < size(); ++id) {
      if (key(id) == wanted) return id;
    }
    return Add(wanted);
  }
  if (slots_.size() < size() * 2) {
    slots_.assign(std::bit_ceil(size() * 2), 0);
    hashed_count_ = 0;
  }
  for (; hashed_count_ < size(); ++hashed_count_)
    SlotOf(key(hashed_count_)) = static_cast<uint32_t>(hashed_count_ + 1);
  uint32_t& slot = SlotOf(wanted);
  if (slot == 0) {
    slot = Add(wanted) + 1;
    ++hashed_count_;
  }
  return slot - 1;
}

uint32_t& VariantDictionary::SlotOf(std::string_view wanted) {
  for (uint64_t hash = HashOfVariantKey(wanted);; ++hash) {
    uint32_t& slot = slots_[hash & (slots_.size() - 1)];
    if (slot == 0 || key(slot - 1) == wanted) return slot;
  }
}

}  // namespace headrace
