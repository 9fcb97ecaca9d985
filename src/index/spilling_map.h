// A map for more keys than memory holds. New entries go to a hash table. When its owner is short of
// memory, the table is sorted and becomes a run in a scratch file, and runs of a like size are
// merged, so that there are few. Of a run, memory keeps only the first key of each page, and a
// Bloom filter that spares most reads for keys which the run lacks. Keys are looked up a batch at a
// time, so that a page is read once for all of its keys.
#pragma once

#include <cstdint>
#include <limits>
#include <list>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/pod_vector.h"
#include "io/local/scratch_file.h"

namespace headrace {

/// `Key` is an unsigned hash, whose values are spread evenly.
template <typename Key, typename Mapped>
class SpillingMap {
 public:
  static constexpr Mapped kAbsent = std::numeric_limits<Mapped>::max();

  /// `scratch` must outlive the map.
  explicit SpillingMap(ScratchFile& scratch) : scratch_(&scratch) {}

  /// The value of each key, or kAbsent.
  Result<PodVector<Mapped>> Find(std::span<const Key> keys) const;

  /// Makes room in the hash table for that many more keys, which takes GrowthBytes for a moment.
  void Reserve(size_t count);
  int64_t GrowthBytes(size_t count) const;
  /// The value that the hash table has for `key`, whatever the runs have. If it has none yet, that
  /// is now `initial`. There must be room, and the value must not become kAbsent.
  Mapped Emplace(Key key, Mapped initial);
  /// As Emplace, but replaces any value.
  void Set(Key key, Mapped value);
  /// Says that one of those two calls will come soon.
  void Prefetch(Key key) const { __builtin_prefetch(slots_.data() + HomeOf(key)); }

  size_t size_in_memory() const { return size_; }
  /// What Shrink can give back.
  int64_t memory_bytes() const;
  /// Spills the hash table or drops the Bloom filters, whichever frees more.
  Status Shrink();

 private:
  struct [[gnu::packed]] Entry {
    Key key;
    Mapped value;
  };
  // Entries in the order of their keys.
  struct SpilledRun {
    std::vector<ScratchBytes> blocks;
    PodVector<Key> first_keys_of_pages;
    PodVector<uint64_t> filter;  // Empty once it is dropped.
    int64_t size = 0;
  };
  class RunWriter;
  class RunReader;

  size_t HomeOf(Key key) const {
    const auto high_bits = static_cast<uint32_t>(key >> ((8 * sizeof(Key)) - 32));
    return (uint64_t{high_bits} * slots_.size()) >> 32;
  }
  size_t SlotOf(Key key) const;
  size_t CapacityFor(size_t count) const;
  Status FindInRun(const SpilledRun& run, std::span<const Key> keys,
                   std::span<Mapped> values) const;
  Status Spill();
  Status MergeNewestRuns();

  ScratchFile* scratch_;
  PodVector<Entry> slots_;  // Open addressing. A free slot has the value kAbsent.
  size_t size_ = 0;
  std::list<SpilledRun> runs_;  // The newest first.
  bool has_filters_ = true;
};

extern template class SpillingMap<uint32_t, uint16_t>;
extern template class SpillingMap<UInt128, uint32_t>;

}  // namespace headrace
