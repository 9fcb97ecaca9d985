#pragma once

#include <array>
#include <cstdint>
#include <optional>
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

  size_t size() const { return size_; }
  int64_t memory_bytes() const { return slots_.memory_bytes(); }

 private:
  static constexpr uint32_t kFree = ~uint32_t{0};

  struct [[gnu::packed]] Slot {
    uint64_t key;
    uint32_t number;
  };

  size_t HomeOf(uint64_t key) const {
    return ((key ^ (key >> 32)) * 0x9E3779B97F4A7C15U) >> shift_;
  }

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
    std::array<uint64_t, 2> words = {};
    StoreBytes(words.data(), value);
    const auto matches = [&](uint32_t number) {
      return sizeof(Number) <= sizeof(uint64_t) || values_[number] == value;
    };
    return index_.FindOrAdd(words[0] ^ (words[1] * 31), matches, [&] { values_.Push(value); });
  }

  std::optional<uint32_t> Find(Number value) const
    requires(sizeof(Number) <= sizeof(uint64_t))
  {
    uint64_t word = 0;
    StoreBytes(&word, value);
    return index_.Find(word);
  }

  Number operator[](size_t number) const { return values_[number]; }

  size_t size() const { return index_.size(); }
  int64_t memory_bytes() const { return index_.memory_bytes() + values_.memory_bytes(); }

 private:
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
      key = data[0] | (uint64_t{data[size / 2]} << 8) | (uint64_t{data[size - 1]} << 16);
    }
    return key | (size << 56);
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
