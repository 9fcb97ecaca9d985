// The PLAIN encoding of each of Parquet's physical types. Every encoding here has the same shape:
//
//   Item                        the type in which values are compared and put in dictionaries
//   kItemsAreSlots              whether an array holds items as they are, so that Load only copies
//   Load(array, run, items)     reads a run of a canonical array
//   SizeOf(item)                its encoded size in bytes
//   Write(items, out)           appends the encoded items
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

#include <arrow/array/data.h>
#include <arrow/util/bit_util.h>

#include "base/bytes.h"
#include "base/pod_vector.h"
#include "format/parquet/levels.h"
#include "format/parquet/rle.h"

namespace headrace {

/// Little-endian numbers: Arrow's `Source` times `kFactor`, stored as `Stored`.
template <typename Source, typename Stored = Source, int kFactor = 1>
struct PlainNumbers {
  using Item = Stored;
  static constexpr bool kItemsAreSlots = std::is_same_v<Source, Stored> && kFactor == 1;

  static void Load(const arrow::ArrayData& array, Run run, Item* items) {
    const auto* slots = array.GetValues<uint8_t>(1, (array.offset + run.begin) * sizeof(Source));
    for (int64_t i = 0; i < run.end - run.begin; ++i) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): a TINYINT is a signed number.
      items[i] = static_cast<Item>(LoadBytes<Source>(slots + (i * sizeof(Source))));
      if constexpr (kFactor != 1) items[i] *= kFactor;
    }
  }

  static int64_t SizeOf(Item /*item*/) { return sizeof(Item); }

  static void Write(std::span<const Item> items, ByteVector& out) {
    out.Append(reinterpret_cast<const uint8_t*>(items.data()), items.size_bytes());
  }
};

/// Nanoseconds since the epoch as INT96: 8 bytes of nanoseconds in the day, then 4 of Julian day.
struct PlainInt96 : PlainNumbers<int64_t> {
  static int64_t SizeOf(Item /*item*/) { return 12; }

  static void Write(std::span<const Item> items, ByteVector& out) {
    constexpr int64_t kNanosPerDay = 86'400'000'000'000;
    constexpr int64_t kJulianDayOfEpoch = 2'440'588;
    uint8_t* next = out.Extend(items.size() * 12);
    for (const Item nanos : items) {
      StoreBytes(next, FloorMod(nanos, kNanosPerDay));
      StoreBytes(next + 8, static_cast<int32_t>(FloorDiv(nanos, kNanosPerDay) + kJulianDayOfEpoch));
      next += 12;
    }
  }
};

/// Unscaled decimals in `width` bytes of big-endian two's complement.
struct PlainWideDecimals : PlainNumbers<Int128> {
  int width = 16;

  int64_t SizeOf(Item /*item*/) const { return width; }

  void Write(std::span<const Item> items, ByteVector& out) const {
    uint8_t* next = out.Extend(items.size() * width);
    for (const Item item : items) {
      StoreBigEndian(next, item, width);
      next += width;
    }
  }
};

/// One bit each.
struct PlainBooleans : PlainNumbers<uint8_t> {
  static constexpr bool kItemsAreSlots = false;

  static void Load(const arrow::ArrayData& array, Run run, Item* items) {
    const uint8_t* bits = array.buffers[1]->data();
    for (int64_t i = run.begin; i < run.end; ++i) {
      *items++ = arrow::bit_util::GetBit(bits, array.offset + i) ? 1 : 0;
    }
  }

  static void Write(std::span<const Item> items, ByteVector& out) { PackBits(items, 1, out); }
};

/// A 4-byte length, then the bytes.
struct PlainBytes {
  using Item = std::string_view;
  static constexpr bool kItemsAreSlots = false;

  static void Load(const arrow::ArrayData& array, Run run, Item* items) {
    const auto* offsets = array.GetValues<int32_t>(1);
    const auto* bytes = array.GetValues<char>(2, 0);
    for (int64_t i = run.begin; i < run.end; ++i) {
      *items++ = Item(bytes + offsets[i], offsets[i + 1] - offsets[i]);
    }
  }

  static int64_t SizeOf(Item item) { return 4 + std::ssize(item); }

  /// The items must rise within one buffer.
  static void Write(std::span<const Item> items, ByteVector& out) {
    if (items.empty()) return;
    int64_t size = 0;
    for (const Item item : items) size += SizeOf(item);
    // Copying more than a short string has is cheaper than a branch on its length.
    constexpr int64_t kBlockBytes = 48;
    const char* const end = items.back().data() + items.back().size();
    out.Reserve(size + kBlockBytes);
    uint8_t* next = out.Extend(size);
    for (const Item item : items) {
      StoreBytes(next, static_cast<uint32_t>(item.size()));
      if (item.size() <= kBlockBytes && end - item.data() >= kBlockBytes) {
        std::memcpy(next + 4, item.data(), kBlockBytes);
      } else {
        CopyBytes(next + 4, item);
      }
      next += SizeOf(item);
    }
  }
};

}  // namespace headrace
