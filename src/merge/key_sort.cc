// Keys are read a word of eight bytes at a time. A range of rows is sorted by the highest bits in
// which their words differ, with enough of those bits to tell most rows apart. The rows that still
// tie are a new range, and a short range is sorted by comparing.

#include "merge/key_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <limits>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.h"

namespace headrace {
namespace {

constexpr size_t kWordBytes = sizeof(uint64_t);
constexpr size_t kMaxComparedRows = 24;
// The counts of one pass, and the ends of its bins, then stay in the first-level cache.
constexpr int kMaxPassBits = 11;
// With this many bits more than it takes to count the rows, about one row in 32 ties by chance.
constexpr int kSpareBits = 5;

int BitWidth(uint64_t number) { return static_cast<int>(std::bit_width(number)); }

// The eight bytes from `depth` as a number, with zeros past the end of the key.
uint64_t WordAt(std::string_view key, size_t depth) {
  if (depth + kWordBytes <= key.size()) return __builtin_bswap64(LoadBytes<uint64_t>(&key[depth]));
  uint64_t word = 0;
  for (size_t i = depth; i < key.size(); ++i)
    word |= uint64_t{static_cast<uint8_t>(key[i])} << (8 * (kWordBytes - 1 - (i - depth)));
  return word;
}

class RadixSort {
 public:
  explicit RadixSort(const NormalKeys& keys) : keys_(&keys) {
    const size_t count = keys.size();
    Entry* entries = entries_.Extend(count);
    for (uint32_t row = 0; row < count; ++row) entries[row] = {0, row};
    spare_.Extend(count);
    starts_key_.Fill(count, 0);
    if (count > 0) unsorted_.push_back({0, count, 0});
  }

  SortedKeys Sort() {
    while (!unsorted_.empty()) {
      const Range range = unsorted_.back();
      unsorted_.pop_back();
      range.size() <= kMaxComparedRows ? SortByComparing(range) : SortByWord(range);
    }
    spare_ = {};

    const size_t count = entries_.size();
    SortedKeys sorted;
    uint32_t* rows = sorted.rows.Extend(count);
    uint32_t* starts = sorted.key_starts.Extend(count + 1);
    size_t key_count = 0;
    for (uint32_t i = 0; i < count; ++i) {
      rows[i] = entries_[i].row;
      starts[key_count] = i;
      key_count += starts_key_[i];
    }
    starts[key_count] = count;
    sorted.key_starts.Truncate(key_count + 1);
    return sorted;
  }

 private:
  struct Entry {
    uint32_t digits;  // The bits of its key by which its range was last sorted.
    uint32_t row;
  };

  // Entries whose keys have the same first `depth` bytes.
  struct Range {
    size_t size() const { return end - begin; }

    size_t begin;
    size_t end;
    size_t depth;
  };

  std::span<Entry> EntriesOf(Range range) { return {&entries_[range.begin], range.size()}; }
  std::string_view KeyOf(Entry entry) const { return (*keys_)[entry.row]; }

  void SortByComparing(Range range) {
    const std::span<Entry> entries = EntriesOf(range);
    const auto rest_of = [&](Entry entry) { return KeyOf(entry).substr(range.depth); };
    std::ranges::sort(entries, [&](Entry left, Entry right) {
      const auto order = rest_of(left) <=> rest_of(right);
      return std::is_neq(order) ? std::is_lt(order) : left.row < right.row;
    });
    for (size_t i = 0; i < entries.size(); ++i) {
      const bool is_new = i == 0 || rest_of(entries[i]) != rest_of(entries[i - 1]);
      starts_key_[range.begin + i] = is_new ? 1 : 0;
    }
  }

  void SortByWord(Range range) {
    const std::span<Entry> entries = EntriesOf(range);
    uint64_t min = std::numeric_limits<uint64_t>::max();
    uint64_t max = 0;
    for (const Entry entry : entries) {
      const uint64_t word = WordAt(KeyOf(entry), range.depth);
      min = std::min(min, word);
      max = std::max(max, word);
    }
    if (min == max) return AddTies({range.begin, range.end, range.depth + kWordBytes});

    const int bits = std::min({BitWidth(max - min), BitWidth(entries.size()) + kSpareBits, 32});
    const int shift = BitWidth(max - min) - bits;
    for (Entry& entry : entries)
      entry.digits = static_cast<uint32_t>((WordAt(KeyOf(entry), range.depth) - min) >> shift);
    SortByDigits(entries, bits);

    // Until its lowest bits have counted, a word has more to say.
    const size_t depth = range.depth + (shift == 0 ? kWordBytes : 0);
    for (size_t begin = 0, end = 1; begin < entries.size(); begin = end++) {
      while (end < entries.size() && entries[end].digits == entries[begin].digits) ++end;
      AddTies({range.begin + begin, range.begin + end, depth});
    }
  }

  // No key starts with another, so if one of the range has ended, all are equal.
  void AddTies(Range range) {
    starts_key_[range.begin] = 1;
    if (range.size() > 1 && KeyOf(entries_[range.begin]).size() > range.depth)
      unsorted_.push_back(range);
  }

  // Stable counting sorts, from the lowest bits up.
  void SortByDigits(std::span<Entry> entries, int bits) {
    const int max_pass_bits = std::min(kMaxPassBits, BitWidth(entries.size()) + 1);
    const int pass_count = (bits + max_pass_bits - 1) / max_pass_bits;
    const int pass_bits = (bits + pass_count - 1) / pass_count;
    const uint32_t mask = (1U << pass_bits) - 1;
    std::span<Entry> from = entries;
    std::span<Entry> to(spare_.data(), entries.size());
    for (int shift = 0; shift < bits; shift += pass_bits) {
      const std::span<uint32_t> next(bins_.data(), mask + 1);
      std::ranges::fill(next, 0);
      for (const Entry entry : from) ++next[(entry.digits >> shift) & mask];
      std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
      for (const Entry entry : from) to[next[(entry.digits >> shift) & mask]++] = entry;
      std::swap(from, to);
    }
    if (from.data() != entries.data()) std::ranges::copy(from, entries.begin());
  }

  const NormalKeys* keys_;
  PodVector<Entry> entries_;
  PodVector<Entry> spare_;
  ByteVector starts_key_;  // For each entry, 1 if it is the first of its key.
  // A list rather than recursion, which long keys could make too deep for the stack.
  std::vector<Range> unsorted_;
  std::array<uint32_t, size_t{1} << kMaxPassBits> bins_ = {};
};

}  // namespace

SortedKeys SortKeys(const NormalKeys& keys) { return RadixSort(keys).Sort(); }

}  // namespace headrace
