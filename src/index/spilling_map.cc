#include "index/spilling_map.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace headrace {
namespace {

constexpr int64_t kEntriesPerPage = 256;
constexpr int64_t kPagesPerBlock = 256;
constexpr int64_t kEntriesPerBlock = kEntriesPerPage * kPagesPerBlock;
constexpr size_t kPrefetchDistance = 8;

// A key sets three bits of one word. With 8 bits for each key, about 1 in 25 others passes.
constexpr int64_t kKeysPerFilterWord = 8;
struct FilterBits {
  template <typename Key>
  FilterBits(Key key, size_t word_count) {
    const auto high_bits = static_cast<uint32_t>(key >> ((8 * sizeof(Key)) - 32));
    word = (uint64_t{high_bits} * word_count) >> 32;
    const uint64_t mixed = static_cast<uint64_t>(key) * 0x9E3779B97F4A7C15U;
    for (const int shift : {46, 52, 58}) mask |= uint64_t{1} << ((mixed >> shift) % 64);
  }
  size_t word;
  uint64_t mask = 0;
};

}  // namespace

// Takes the entries of a run in their order.
template <typename Key, typename Mapped>
class SpillingMap<Key, Mapped>::RunWriter {
 public:
  RunWriter(const SpillingMap& map, int64_t max_size) : scratch_(map.scratch_) {
    if (map.has_filters_) run_.filter.Fill((max_size / kKeysPerFilterWord) + 1, 0);
  }

  Status Add(Entry entry) {
    if (run_.size++ % kEntriesPerPage == 0) run_.first_keys_of_pages.Push(entry.key);
    if (!run_.filter.empty()) {
      const FilterBits bits(entry.key, run_.filter.size());
      run_.filter[bits.word] |= bits.mask;
    }
    block_.Push(entry);
    return std::ssize(block_) < kEntriesPerBlock ? Status::OK() : EndBlock();
  }

  Result<SpilledRun> Finish() {
    if (!block_.empty()) ARROW_RETURN_NOT_OK(EndBlock());
    return std::move(run_);
  }

 private:
  Status EndBlock() {
    const std::string_view bytes(reinterpret_cast<const char*>(block_.data()),
                                 block_.span().size_bytes());
    ARROW_ASSIGN_OR_RAISE(ScratchBytes stored, ScratchBytes::Of(bytes, *scratch_));
    run_.blocks.push_back(std::move(stored));
    block_.Truncate(0);
    return Status::OK();
  }

  ScratchFile* scratch_;
  SpilledRun run_;
  PodVector<Entry> block_;
};

// Reads the entries of a run, a page or a block at a time.
template <typename Key, typename Mapped>
class SpillingMap<Key, Mapped>::RunReader {
 public:
  RunReader(const SpilledRun& run, int64_t entries_at_once)
      : run_(&run), entries_at_once_(entries_at_once) {}

  /// The part of the run that has the entry at that position.
  Result<std::span<const Entry>> PartAt(int64_t position) {
    const int64_t first = position - (position % entries_at_once_);
    if (first == first_) return entries_.span();
    const int64_t count = std::min(entries_at_once_, run_->size - first);
    entries_.Truncate(0);
    ARROW_RETURN_NOT_OK(run_->blocks[first / kEntriesPerBlock].Read(
        first % kEntriesPerBlock * sizeof(Entry), count * sizeof(Entry), entries_.Extend(count)));
    first_ = first;
    return entries_.span();
  }

 private:
  const SpilledRun* run_;
  int64_t entries_at_once_;
  int64_t first_ = -1;
  PodVector<Entry> entries_;
};

template <typename Key, typename Mapped>
size_t SpillingMap<Key, Mapped>::SlotOf(Key key) const {
  size_t slot = HomeOf(key);
  while (slots_[slot].value != kAbsent && slots_[slot].key != key)
    slot = slot + 1 < slots_.size() ? slot + 1 : 0;
  return slot;
}

template <typename Key, typename Mapped>
Result<PodVector<Mapped>> SpillingMap<Key, Mapped>::Find(std::span<const Key> keys) const {
  PodVector<Mapped> values;
  values.Fill(keys.size(), kAbsent);
  for (size_t i = 0; size_ > 0 && i < keys.size(); ++i) {
    if (i + kPrefetchDistance < keys.size()) Prefetch(keys[i + kPrefetchDistance]);
    values[i] = slots_[SlotOf(keys[i])].value;
  }
  for (const SpilledRun& run : runs_)
    ARROW_RETURN_NOT_OK(FindInRun(run, keys, {values.data(), values.size()}));
  return values;
}

// Fills in the values that are still absent.
template <typename Key, typename Mapped>
Status SpillingMap<Key, Mapped>::FindInRun(const SpilledRun& run, std::span<const Key> keys,
                                           std::span<Mapped> values) const {
  std::vector<std::pair<Key, uint32_t>> wanted;
  for (uint32_t i = 0; i < keys.size(); ++i) {
    const FilterBits bits(keys[i], run.filter.size());
    if (values[i] == kAbsent &&
        (run.filter.empty() || (run.filter[bits.word] & bits.mask) == bits.mask))
      wanted.emplace_back(keys[i], i);
  }
  std::ranges::sort(wanted);

  const std::span<const Key> first_keys = run.first_keys_of_pages.span();
  RunReader reader(run, kEntriesPerPage);
  for (const auto& [key, position] : wanted) {
    const int64_t page = (std::ranges::upper_bound(first_keys, key) - first_keys.begin()) - 1;
    if (page < 0) continue;
    ARROW_ASSIGN_OR_RAISE(const auto entries, reader.PartAt(page * kEntriesPerPage));
    const auto found =
        std::ranges::lower_bound(entries, key, {}, [](const Entry& entry) { return entry.key; });
    if (found != entries.end() && found->key == key) values[position] = found->value;
  }
  return Status::OK();
}

// The table is at most four fifths full, and grows by at least half.
template <typename Key, typename Mapped>
size_t SpillingMap<Key, Mapped>::CapacityFor(size_t count) const {
  const size_t needed = ((size_ + count) * 5 / 4) + 1;
  return needed <= slots_.size() ? slots_.size() : std::max(needed, slots_.size() * 3 / 2);
}

template <typename Key, typename Mapped>
int64_t SpillingMap<Key, Mapped>::GrowthBytes(size_t count) const {
  const size_t capacity = CapacityFor(count);
  return capacity == slots_.size() ? 0 : static_cast<int64_t>(capacity * sizeof(Entry));
}

template <typename Key, typename Mapped>
void SpillingMap<Key, Mapped>::Reserve(size_t count) {
  const size_t capacity = CapacityFor(count);
  if (capacity == slots_.size()) return;
  const PodVector<Entry> old = std::exchange(slots_, {});
  slots_.Fill(capacity, {0, kAbsent});
  for (const Entry& entry : old.span()) {
    if (entry.value != kAbsent) slots_[SlotOf(entry.key)] = entry;
  }
}

template <typename Key, typename Mapped>
Mapped SpillingMap<Key, Mapped>::Emplace(Key key, Mapped initial) {
  assert(initial != kAbsent && size_ < slots_.size());
  Entry& entry = slots_[SlotOf(key)];
  if (entry.value == kAbsent) {
    entry = {key, initial};
    ++size_;
  }
  return entry.value;
}

template <typename Key, typename Mapped>
void SpillingMap<Key, Mapped>::Set(Key key, Mapped value) {
  Emplace(key, value);
  slots_[SlotOf(key)].value = value;
}

template <typename Key, typename Mapped>
int64_t SpillingMap<Key, Mapped>::memory_bytes() const {
  int64_t bytes = slots_.memory_bytes();
  for (const SpilledRun& run : runs_) bytes += run.filter.memory_bytes();
  return bytes;
}

template <typename Key, typename Mapped>
Status SpillingMap<Key, Mapped>::Shrink() {
  if (2 * slots_.memory_bytes() >= memory_bytes()) return Spill();
  has_filters_ = false;
  for (SpilledRun& run : runs_) run.filter = {};
  return Status::OK();
}

template <typename Key, typename Mapped>
Status SpillingMap<Key, Mapped>::Spill() {
  PodVector<Entry> entries = std::exchange(slots_, {});
  if (std::exchange(size_, 0) == 0) return Status::OK();
  Entry* end = std::remove_if(entries.data(), entries.data() + entries.size(),
                              [](const Entry& entry) { return entry.value == kAbsent; });
  std::sort(entries.data(), end,
            [](const Entry& left, const Entry& right) { return left.key < right.key; });
  RunWriter writer(*this, end - entries.data());
  for (const Entry& entry : std::span(entries.data(), end)) ARROW_RETURN_NOT_OK(writer.Add(entry));
  entries = {};
  ARROW_ASSIGN_OR_RAISE(SpilledRun run, writer.Finish());
  runs_.push_front(std::move(run));
  // Each run is then over half as large again as the one before it.
  while (runs_.size() > 1 && 2 * std::next(runs_.begin())->size <= 3 * runs_.front().size)
    ARROW_RETURN_NOT_OK(MergeNewestRuns());
  return Status::OK();
}

template <typename Key, typename Mapped>
Status SpillingMap<Key, Mapped>::MergeNewestRuns() {
  SpilledRun& newer = runs_.front();
  SpilledRun& older = *std::next(runs_.begin());
  newer.filter = {};
  older.filter = {};
  RunWriter writer(*this, newer.size + older.size);
  RunReader newer_reader(newer, kEntriesPerBlock);
  RunReader older_reader(older, kEntriesPerBlock);
  const auto entry_at = [](RunReader& reader, int64_t position) -> Result<Entry> {
    ARROW_ASSIGN_OR_RAISE(const auto block, reader.PartAt(position));
    return block[position % kEntriesPerBlock];
  };
  for (int64_t in_newer = 0, in_older = 0; in_newer < newer.size || in_older < older.size;) {
    const bool has_newer = in_newer < newer.size;
    const bool has_older = in_older < older.size;
    ARROW_ASSIGN_OR_RAISE(const Entry one, has_newer ? entry_at(newer_reader, in_newer) : Entry());
    ARROW_ASSIGN_OR_RAISE(const Entry other,
                          has_older ? entry_at(older_reader, in_older) : Entry());
    const bool takes_newer = has_newer && (!has_older || one.key <= other.key);
    ARROW_RETURN_NOT_OK(writer.Add(takes_newer ? one : other));
    in_newer += takes_newer ? 1 : 0;
    in_older += !takes_newer || (has_older && one.key == other.key) ? 1 : 0;
  }
  ARROW_ASSIGN_OR_RAISE(SpilledRun merged, writer.Finish());
  runs_.pop_front();
  runs_.pop_front();
  runs_.push_front(std::move(merged));
  return Status::OK();
}

template class SpillingMap<uint32_t, uint16_t>;
template class SpillingMap<UInt128, uint32_t>;

}  // namespace headrace
