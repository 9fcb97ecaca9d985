#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "base/pod_vector.h"

namespace headrace {

/// Numbers 64-bit keys from 0, in the order they are first seen.
class KeyIndex {
 public:
  /// The number of the entry that has `key` and satisfies `matches(number)`. If there is none, the
  /// key gets the number size(), and `added()` is called.
  template <typename Matches, typename Added>
  uint32_t FindOrAdd(uint64_t key, const Matches& matches, const Added& added) {
    if (2 * size_ >= slots_.size()) Grow();
    for (size_t i = HomeOf(key);; i = (i + 1) & (slots_.size() - 1)) {
      Slot& slot = slots_[i];
      if (slot.key == key && slot.number != kFree && matches(slot.number)) return slot.number;
      if (slot.number == kFree) {
        slot = {key, static_cast<uint32_t>(size_++)};
        added();
        return slot.number;
      }
    }
  }

  /// The number of the entry that has `key` and satisfies `matches(number)`, if there is one.
  template <typename Matches>
  std::optional<uint32_t> Find(uint64_t key, const Matches& matches) const {
    if (size_ == 0) return std::nullopt;
    for (size_t i = HomeOf(key); slots_[i].number != kFree; i = (i + 1) & (slots_.size() - 1)) {
      if (slots_[i].key == key && matches(slots_[i].number)) return uint32_t{slots_[i].number};
    }
    return std::nullopt;
  }

  /// Finds a key that is the value itself, rather than a hash of it.
  std::optional<uint32_t> Find(uint64_t key) const {
    return Find(key, [](uint32_t /*number*/) { return true; });
  }

  /// Calls `key_of(i)` from `i` = 0 on, and stores the number of each key that satisfies
  /// `matches(i, number)`. It stops at the first that is not there, and returns how many it found.
  template <typename KeyOf, typename Matches>
  size_t FindLeading(std::span<uint32_t> numbers, const KeyOf& key_of,
                     const Matches& matches) const {
    if (size_ == 0) return 0;
    // The compiler would read the members again after each number that is stored.
    const Slot* const slots = slots_.data();
    const size_t mask = slots_.size() - 1;
    const int shift = shift_;
    for (size_t i = 0; i < numbers.size(); ++i) {
      const uint64_t key = key_of(i);
      size_t place = HashOf(key) >> shift;
      while (slots[place].number == kFree || slots[place].key != key ||
             !matches(i, slots[place].number)) {
        if (slots[place].number == kFree) return i;
        place = (place + 1) & mask;
      }
      numbers[i] = slots[place].number;
    }
    return numbers.size();
  }

  /// Makes a small index sparse, if that many lookups are worth it. A key that is not in its first
  /// slot costs a mispredicted branch each time.
  void PrepareFor(size_t lookup_count);

  size_t size() const { return size_; }
  int64_t memory_bytes() const { return slots_.memory_bytes(); }

 private:
  static constexpr uint32_t kFree = ~uint32_t{0};

  struct [[gnu::packed]] Slot {
    uint64_t key;
    uint32_t number;
  };

  static uint64_t HashOf(uint64_t key) { return (key ^ (key >> 32)) * 0x9E3779B97F4A7C15U; }
  size_t HomeOf(uint64_t key) const { return HashOf(key) >> shift_; }

  void Grow();

  PodVector<Slot> slots_;  // Open addressing; a power of two, and at most half full.
  size_t size_ = 0;
  int shift_ = 0;
};

/// Numbers fixed-size values from 0, telling them apart by their bits, and keeps each.
template <typename Number>
class NumberIndex {
 public:
  uint32_t FindOrAdd(Number value) {
    return index_.FindOrAdd(
        KeyOf(value), [&](uint32_t number) { return IsNumberOf(number, value); },
        [&] { values_.Push(value); });
  }

  /// Stores the numbers of the values before the first that has none, and returns their count.
  size_t FindLeading(std::span<const Number> values, uint32_t* numbers) const {
    return index_.FindLeading(
        {numbers, values.size()}, [values](size_t i) { return KeyOf(values[i]); },
        [this, values](size_t i, uint32_t number) { return IsNumberOf(number, values[i]); });
  }
  void PrepareFor(size_t lookup_count) { index_.PrepareFor(lookup_count); }

  std::optional<uint32_t> Find(Number value) const
    requires(sizeof(Number) <= sizeof(uint64_t))
  {
    return index_.Find(KeyOf(value));
  }

  Number operator[](size_t number) const { return values_[number]; }

  size_t size() const { return index_.size(); }
  int64_t memory_bytes() const { return index_.memory_bytes() + values_.memory_bytes(); }

 private:
  static uint64_t KeyOf(Number value) {
    std::array<uint64_t, 2> words = {};
    StoreBytes(words.data(), value);
    return words[0] ^ (words[1] * 31);
  }

  // Is asked only where the keys are equal.
  bool IsNumberOf(uint32_t number, Number value) const {
    return sizeof(Number) <= sizeof(uint64_t) || values_[number] == value;
  }

  KeyIndex index_;
  PodVector<Number> values_;
};

/// Numbers byte strings from 0, in the order they are first seen, and keeps a copy of each.
class BytesIndex {
 public:
  BytesIndex() { ends_.Push(0); }

  uint32_t FindOrAdd(std::string_view bytes) {
    const auto added = [&] {
      bytes_.Append(AsBytes(bytes), bytes.size());
      ends_.Push(bytes_.size());
    };
    if (bytes.size() < 8) {
      return index_.FindOrAdd(ShortKey(bytes), [](uint32_t) { return true; }, added);
    }
    return index_.FindOrAdd(
        LongKey(bytes), [&](uint32_t number) { return (*this)[number] == bytes; }, added);
  }

  std::optional<uint32_t> Find(std::string_view bytes) const {
    if (bytes.size() < 8) return index_.Find(ShortKey(bytes));
    return index_.Find(LongKey(bytes), [&](uint32_t number) { return (*this)[number] == bytes; });
  }

  /// Stores the numbers of the strings before the first that has none, and returns their count.
  /// The strings must rise within one buffer.
  size_t FindLeading(std::span<const std::string_view> strings, uint32_t* numbers) const {
    if (strings.empty()) return 0;
    const char* const end = strings.back().data() + strings.back().size();
    const auto key_of = [strings, end](size_t i) {
      const std::string_view bytes = strings[i];
      if (bytes.size() >= 8) return LongKey(bytes);
      return end - bytes.data() >= 8 ? ShortKeyInWord(bytes) : ShortKey(bytes);
    };
    return index_.FindLeading({numbers, strings.size()}, key_of,
                              [this, strings](size_t i, uint32_t number) {
                                return strings[i].size() < 8 || (*this)[number] == strings[i];
                              });
  }
  void PrepareFor(size_t lookup_count) { index_.PrepareFor(lookup_count); }

  std::string_view operator[](size_t number) const {
    return AsText(bytes_.data() + ends_[number], ends_[number + 1] - ends_[number]);
  }

  size_t size() const { return index_.size(); }
  int64_t memory_bytes() const {
    return index_.memory_bytes() + bytes_.memory_bytes() + ends_.memory_bytes();
  }

 private:
  // The bytes themselves, with their count on top, so that equal keys mean equal strings.
  static uint64_t ShortKey(std::string_view bytes) {
    const uint8_t* data = AsBytes(bytes);
    const uint64_t size = bytes.size();
    uint64_t key = 0;
    if (size >= 4) {
      key = LoadBytes<uint32_t>(data) |
            (uint64_t{LoadBytes<uint32_t>(data + size - 4)} << (8 * (size - 4)));
    } else if (size > 0) {
      key = data[0] | (uint64_t{data[size / 2]} << (8 * (size / 2))) |
            (uint64_t{data[size - 1]} << (8 * (size - 1)));
    }
    return key | (size << 56);
  }

  // The same with no branch on the size, where 8 bytes can be read.
  static uint64_t ShortKeyInWord(std::string_view bytes) {
    const uint64_t size = bytes.size();
    return (LoadBytes<uint64_t>(bytes.data()) & ((uint64_t{1} << (8 * size)) - 1)) | (size << 56);
  }

  // A hash, with a top bit that no short key has.
  static uint64_t LongKey(std::string_view bytes) {
    const auto mix = [&](uint64_t hash, size_t offset) {
      const UInt128 product =
          UInt128{hash ^ LoadBytes<uint64_t>(bytes.data() + offset)} * 0xD6E8FEB86659FD93U;
      return static_cast<uint64_t>(product ^ (product >> 64));
    };
    uint64_t hash = bytes.size() * 0x9E3779B97F4A7C15U;
    for (size_t offset = 0; offset + 8 < bytes.size(); offset += 8) hash = mix(hash, offset);
    return mix(hash, bytes.size() - 8) | (uint64_t{1} << 63);
  }

  KeyIndex index_;
  ByteVector bytes_;
  PodVector<size_t> ends_;
};

}  // namespace headrace
