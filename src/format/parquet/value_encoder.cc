#include "format/parquet/value_encoder.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>
#include <functional>
#include <numeric>
#include <string_view>
#include <type_traits>

#include "columns/bounds.h"
#include "encoding/key_index.h"
#include "format/parquet/bloom_filter.h"
#include "format/parquet/plain.h"
#include "format/parquet/rle.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

constexpr int64_t kMaxCreditBytes = int64_t{16} << 10;

template <typename Plain>
class TypedEncoder final : public ValueEncoder {
  using Item = Plain::Item;
  static constexpr bool kIsBytes = std::is_same_v<Item, std::string_view>;
  using Index = std::conditional_t<kIsBytes, BytesIndex, NumberIndex<Item>>;

 public:
  TypedEncoder(Plain plain, const DataType& type, const LeafSettings& settings)
      : plain_(plain), type_(&type), settings_(&settings) {
    if (settings.bloom_filter)
      bloom_filter_ = std::make_unique<ParquetBloomFilter>(*settings.bloom_filter);
    StartChunk();
  }

  bool EncodePages(const arrow::ArrayData& array, std::span<const Run> runs, int64_t null_count,
                   std::span<OpenPage> pages) override {
    PodVector<Item> loaded;
    const std::span<const Item> items = ItemsOf(array, runs, loaded);
    if (chunk_.index && EncodeIndices(items, null_count, pages)) return true;
    chunk_.index.reset();
    EncodePlain(items, pages);
    return false;
  }

  ChunkSummary FinishChunk() override {
    ChunkSummary summary;
    chunk_.dictionary.Reserve(1);  // Codecs refuse a null pointer, even for no bytes.
    if (chunk_.has_indices) summary.dictionary = std::move(chunk_.dictionary);
    summary.dictionary_size = chunk_.dictionary_size;
    // Parquet gives INT96 no order.
    if (!std::is_same_v<Plain, PlainInt96>) summary.bounds = Spell(chunk_.bounds);
    if (bloom_filter_) summary.bloom_filter = bloom_filter_->Finish();
    file_bounds_.Add(chunk_.bounds);
    StartChunk();
    return summary;
  }

  std::pair<Value, Value> FileBounds() const override {
    if (!file_bounds_.exist()) return {};
    const int64_t ticks =
        IsTimestamp(type_->kind()) ? std::max<int64_t>(TicksPerSecond(*type_), 1000) : 0;
    return {ItemValue(file_bounds_.min(), *type_, ticks),
            ItemValue(file_bounds_.max(), *type_, ticks)};
  }

  int64_t dictionary_bytes() const override { return std::ssize(chunk_.dictionary); }

  int64_t memory_bytes() const override {
    return int64_t{sizeof(*this)} + (chunk_.index ? chunk_.index->memory_bytes() : 0) +
           chunk_.dictionary.memory_bytes() + chunk_.bounds.memory_bytes() +
           file_bounds_.memory_bytes() + (bloom_filter_ ? bloom_filter_->memory_bytes() : 0);
  }

 private:
  struct Chunk {
    std::optional<Index> index;  // Is reset once the dictionary has stopped paying.
    ByteVector dictionary;
    int32_t dictionary_size = 0;
    bool has_indices = false;
    int64_t index_bytes = 0;
    // The size that the indexed pages would have had if they were plain.
    int64_t plain_bytes = 0;
    Bounds<Item> bounds;
  };

  void StartChunk() {
    chunk_ = Chunk();
    if (settings_->max_dictionary_bytes > 0) chunk_.index.emplace();
  }

  // The result lies in `loaded`, unless the array itself has just those items.
  static std::span<const Item> ItemsOf(const arrow::ArrayData& array, std::span<const Run> runs,
                                       PodVector<Item>& loaded) {
    if constexpr (Plain::kItemsAreSlots) {
      const auto has_gap = [](Run run, Run next) { return run.end != next.begin; };
      if (!runs.empty() && std::ranges::adjacent_find(runs, has_gap) == runs.end()) {
        const auto* slots =
            array.GetValues<uint8_t>(1, (array.offset + runs[0].begin) * sizeof(Item));
        if (reinterpret_cast<uintptr_t>(slots) % alignof(Item) == 0)
          return {reinterpret_cast<const Item*>(slots), static_cast<size_t>(LengthOf(runs))};
      }
    }
    loaded.Reserve(LengthOf(runs));
    for (const Run& run : runs) Plain::Load(array, run, loaded.Extend(run.end - run.begin));
    return loaded.span();
  }

  static PodVector<Item> Repeated(std::span<const Item> items, const OpenPage& page) {
    PodVector<Item> all;
    all.Reserve(page.value_count);
    for (size_t i = 0; i < items.size(); ++i) all.Fill(page.repeats[i], items[i]);
    return all;
  }

  void EncodePlain(std::span<const Item> items, std::span<OpenPage> pages) {
    AddToBloomFilter(items);
    for (OpenPage& page : pages) {
      const std::span<const Item> own = items.first(page.item_count());
      items = items.subspan(own.size());
      plain_.Write(page.repeats.empty() ? own : Repeated(own, page).span(), page.bytes);
      if (!settings_->has_bounds) continue;
      Bounds<Item> bounds;
      bounds.Add(own);
      chunk_.bounds.Add(bounds);
      if (settings_->has_column_index) page.bounds = Spell(bounds);
    }
  }

  // Returns false, with the pages and dictionary as they were, if the dictionary does not pay.
  bool EncodeIndices(std::span<const Item> items, int64_t null_count, std::span<OpenPage> pages) {
    chunk_.plain_bytes += std::transform_reduce(items.begin(), items.end(), int64_t{0}, std::plus(),
                                                [&](Item item) { return plain_.SizeOf(item); });
    for (const OpenPage& page : pages)
      chunk_.plain_bytes += (page.value_count - page.item_count()) * plain_.SizeOf(Item());
    const int64_t allowance =
        (chunk_.plain_bytes / 2) + std::min(null_count, kMaxCreditBytes) - chunk_.index_bytes;
    const int64_t max_bytes = std::min(settings_->max_dictionary_bytes, allowance);

    Index& index = *chunk_.index;
    PodVector<Item> new_entries;
    PodVector<uint32_t> indices;
    uint32_t* numbers = indices.Extend(items.size());
    auto entry_count = static_cast<uint32_t>(chunk_.dictionary_size);
    int64_t entry_bytes = dictionary_bytes();
    const auto bit_width = [&] { return std::bit_width(std::max(entry_count, 2U) - 1); };
    const auto index_bytes = [&] {
      return std::ssize(items) * static_cast<int64_t>(bit_width()) / 8;
    };
    index.PrepareFor(items.size());
    for (size_t i = 0; i < items.size(); ++i) {
      i += index.FindLeading(items.subspan(i), numbers + i);
      if (i == items.size()) break;
      const Item item = items[i];
      numbers[i] = index.FindOrAdd(item);
      ++entry_count;
      entry_bytes += plain_.SizeOf(item);
      if (entry_bytes > max_bytes || entry_bytes + index_bytes() > allowance) return false;
      new_entries.Push(item);
    }

    size_t begin = 0;
    for (OpenPage& page : pages) {
      const std::span<const uint32_t> own = indices.span().subspan(begin, page.item_count());
      const size_t size_before = page.bytes.size();
      page.bytes.Push(static_cast<uint8_t>(bit_width()));
      const auto width = static_cast<int>(bit_width());
      page.repeats.empty() ? EncodeRle(own, width, page.bytes)
                           : EncodeRle(own, page.repeats.span(), width, page.bytes);
      chunk_.index_bytes += static_cast<int64_t>(page.bytes.size() - size_before);
      if (settings_->has_column_index)
        page.bounds = Spell(BoundsOfIndexed(items.subspan(begin, own.size()), own));
      begin += own.size();
    }
    chunk_.has_indices = true;
    chunk_.dictionary_size = static_cast<int32_t>(entry_count);
    plain_.Write(new_entries.span(), chunk_.dictionary);
    if (settings_->has_bounds) chunk_.bounds.Add(new_entries.span());
    AddToBloomFilter(new_entries.span());
    return true;
  }

  // Where values repeat, it is cheaper to mark their entries and compare each of those once.
  Bounds<Item> BoundsOfIndexed(std::span<const Item> items,
                               std::span<const uint32_t> indices) const {
    const Index& index = *chunk_.index;
    Bounds<Item> bounds;
    if (2 * index.size() > items.size()) {
      bounds.Add(items);
      return bounds;
    }
    ByteVector marks;
    marks.Fill(index.size(), 0);
    uint8_t* is_used = marks.data();
    // Of a small dictionary, the first few values often use every entry.
    for (size_t step = 8 * index.size();
         !indices.empty() && std::memchr(is_used, 0, index.size()) != nullptr; step *= 2) {
      const std::span<const uint32_t> some = indices.first(std::min(step, indices.size()));
#pragma GCC unroll 8
      for (const uint32_t number : some) is_used[number] = 1;
      indices = indices.subspan(some.size());
    }
    PodVector<Item> used;
    Item* entries = used.Extend(index.size());
    size_t count = 0;
    for (size_t number = 0; number < index.size(); ++number) {
      entries[count] = index[number];
      count += is_used[number];
    }
    bounds.Add(used.span().first(count));
    return bounds;
  }

  void AddToBloomFilter(std::span<const Item> items) {
    if constexpr (requires { bloom_filter_->Add(items); }) {
      if (bloom_filter_) bloom_filter_->Add(items);
    } else {
      assert(!bloom_filter_);
    }
  }

  std::optional<SpeltBounds> Spell(const Bounds<Item>& bounds) const {
    if (!bounds.exist()) return std::nullopt;
    Item min = bounds.min();
    // Parquet asks for -0.0 as the minimum, whichever zero there is.
    if constexpr (std::is_floating_point_v<Item>) min = min == 0 ? -Item{0} : min;
    return SpeltBounds{Spell(min), Spell(bounds.max())};
  }

  std::string Spell(Item item) const {
    if constexpr (kIsBytes) return std::string(item);
    ByteVector bytes;
    plain_.Write({&item, 1}, bytes);
    return std::string(AsText(bytes.data(), bytes.size()));
  }

  Plain plain_;
  const DataType* type_;
  const LeafSettings* settings_;
  std::unique_ptr<ParquetBloomFilter> bloom_filter_;
  Chunk chunk_;
  Bounds<Item> file_bounds_;
};

}  // namespace

std::unique_ptr<ValueEncoder> ValueEncoder::Make(const DataType& type,
                                                 const LeafSettings& settings) {
  const auto make = [&]<typename Plain>(Plain plain) -> std::unique_ptr<ValueEncoder> {
    return std::make_unique<TypedEncoder<Plain>>(plain, type, settings);
  };
  switch (type.kind()) {
    case TypeKind::kBoolean:
      return make(PlainBooleans());
    case TypeKind::kTinyInt:
      return make(PlainNumbers<int8_t, int32_t>());
    case TypeKind::kSmallInt:
      return make(PlainNumbers<int16_t, int32_t>());
    case TypeKind::kInt:
    case TypeKind::kDate:
    case TypeKind::kTime:
      return make(PlainNumbers<int32_t>());
    case TypeKind::kBigInt:
      return make(PlainNumbers<int64_t>());
    case TypeKind::kFloat:
      return make(PlainNumbers<float>());
    case TypeKind::kDouble:
      return make(PlainNumbers<double>());
    case TypeKind::kDecimal:
      if (type.precision() <= 9) return make(PlainNumbers<Int128, int32_t>());
      if (type.precision() <= 18) return make(PlainNumbers<Int128, int64_t>());
      return make(PlainWideDecimals{{}, DecimalByteWidth(type.precision())});
    case TypeKind::kTimestamp:
    case TypeKind::kZonedTimestamp:
      if (type.precision() == 0) return make(PlainNumbers<int64_t, int64_t, 1000>());
      return type.precision() <= 6 ? make(PlainNumbers<int64_t>()) : make(PlainInt96());
    default:
      return make(PlainBytes());
  }
}

}  // namespace headrace
