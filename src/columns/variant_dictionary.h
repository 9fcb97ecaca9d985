#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

/// The keys of a variant that is being built, numbered in the order in which they came.
class VariantDictionary {
 public:
  /// Keeps the memory, for the next variant.
  void Clear();

  /// Gives `key` the next id, even if it has one already.
  uint32_t Add(std::string_view key);

  uint32_t FindOrAdd(std::string_view wanted);

  size_t size() const { return ends_.size(); }
  size_t key_bytes() const { return keys_.size(); }
  std::string_view key(size_t id) const {
    const size_t start = id == 0 ? 0 : ends_[id - 1];
    return {keys_.data() + start, ends_[id] - start};
  }

 private:
  /// The slot that has `wanted`, or else the free one where it belongs.
  uint32_t& SlotOf(std::string_view wanted);

  std::string keys_;
  std::vector<uint32_t> ends_;
  std::vector<uint32_t> slots_;  // A hash table of id + 1, made once there are many keys.
  size_t hashed_count_ = 0;
};

}  // namespace headrace
