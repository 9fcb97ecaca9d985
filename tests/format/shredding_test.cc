#include <map>
#include <numeric>
#include <random>
#include <set>

#include <arrow/api.h>

#include "columns/array_values.h"
#include "columns/column_stats.h"
#include "columns/row_builder.h"
#include "format/shredding/layout.h"
#include "format/shredding/shredder.h"
#include "format/shredding/slot_allocator.h"
#include "format/shredding/slot_history.h"
#include "support/random_data.h"
#include "support/status.h"
#include "support/tables.h"
#include "support/watched_storage.h"
#include "types/arrow_mapping.h"

namespace headrace::testing {
namespace {

// The slot of each key, in the order given.
std::vector<int32_t> Place(SlotAllocator& allocator, const std::vector<int32_t>& key_ids) {
  std::vector<SlotClaim> row(key_ids.size());
  for (int32_t i = 0; i < std::ssize(row); ++i) row[i] = {key_ids[i], i};
  allocator.Place(row);
  std::vector<int32_t> slots(row.size());
  for (const SlotClaim& claim : row) slots[claim.entry] = claim.slot;
  return slots;
}

TEST(SlotAllocator, FollowsEachPolicy) {
  using ::testing::ElementsAre;
  SlotAllocator plain(SlotPolicy::kPlain, 2);
  EXPECT_THAT(Place(plain, {2, 0, 1}), ElementsAre(0, 1, -1));
  SlotAllocator sequential(SlotPolicy::kSequential, 2);
  EXPECT_THAT(Place(sequential, {2, 0, 1}), ElementsAre(-1, 0, 1));

  SlotAllocator lru(SlotPolicy::kLru, 2);
  EXPECT_THAT(Place(lru, {0, 1}), ElementsAre(0, 1));
  EXPECT_THAT(Place(lru, {1}), ElementsAre(1));
  EXPECT_THAT(Place(lru, {2}), ElementsAre(0));
  EXPECT_THAT(Place(lru, {0, 1, 2}), ElementsAre(-1, 1, 0));
  EXPECT_THAT(Place(lru, {3}), ElementsAre(0));
}

// Java's rule as it is stated, with a time for each slot.
class SlotsByTime {
 public:
  explicit SlotsByTime(int32_t slot_count) : keys_(slot_count, kNoKey), times_(slot_count) {}

  std::vector<int32_t> Place(const std::vector<int32_t>& key_ids) {
    ++now_;
    for (size_t slot = 0; slot < keys_.size(); ++slot) {
      if (std::ranges::count(key_ids, keys_[slot]) > 0) times_[slot] = now_;
    }
    for (const int32_t id : std::set(key_ids.begin(), key_ids.end())) {
      const auto oldest = std::ranges::min_element(times_);
      if (SlotOf(id) >= 0 || *oldest == now_) continue;
      *oldest = now_;
      keys_[oldest - times_.begin()] = id;
    }
    std::vector<int32_t> slots(key_ids.size());
    std::ranges::transform(key_ids, slots.begin(), [&](int32_t id) { return SlotOf(id); });
    return slots;
  }

 private:
  int32_t SlotOf(int32_t id) const {
    const auto found = std::ranges::find(keys_, id);
    return found == keys_.end() ? -1 : static_cast<int32_t>(found - keys_.begin());
  }

  std::vector<int32_t> keys_;
  std::vector<int> times_;
  int now_ = 0;
};

TEST(SlotAllocator, EvictsTheSlotsThatJavasClockWould) {
  for (const int32_t slot_count : {1, 5, 64, 65, 130}) {
    std::mt19937_64 dice(slot_count);
    SlotAllocator allocator(SlotPolicy::kLru, slot_count);
    SlotsByTime model(slot_count);
    std::vector<int32_t> all(2 * static_cast<size_t>(slot_count));
    std::iota(all.begin(), all.end(), 0);
    for (int row = 0; row < 200; ++row) {
      std::ranges::shuffle(all, dice);
      const size_t width = dice() % (1 + (dice() % (all.size() + 1)));
      const std::vector<int32_t> ids(all.data(), all.data() + width);
      ASSERT_EQ(Place(allocator, ids), model.Place(ids)) << slot_count << " slots, row " << row;
    }
  }
}

// Parts of the rows are placed side by side, on the guess that no key is evicted.
TEST(Shredder, PlacesManyRowsAtOnceAsTheAllocatorWouldEach) {
  constexpr int32_t kSlotCount = 70;
  constexpr int kRowCount = 12'000;
  const DataField map = {"m", DataType::Map(Type("STRING NOT NULL"), Type("INT"))};
  std::vector<int32_t> all_slots(kSlotCount);
  std::iota(all_slots.begin(), all_slots.end(), 0);
  Shredder shredder(ToArrowType(ShreddedField(map, kSlotCount, all_slots, true).type),
                    SlotPolicy::kLru);
  SlotAllocator model(SlotPolicy::kLru, kSlotCount);

  // Rare keys take the slots of others, which later rows want back.
  std::mt19937_64 dice(1);
  std::map<uint64_t, int32_t> ids;
  List maps;
  std::vector<int32_t> expected(size_t{kRowCount} * kSlotCount, kNoKey);
  for (int row = 0; row < kRowCount; ++row) {
    std::set<uint64_t> names;
    while (names.size() < 15) names.insert(dice() % 68);
    while (row % 3'300 == 3'290 && names.size() < 20) names.insert(dice());
    Entries entries;
    std::vector<int32_t> row_ids;
    for (const uint64_t name : names) {
      entries.keys.emplace_back(std::to_string(name));
      entries.values.emplace_back(int64_t{row});
      row_ids.push_back(ids.emplace(name, ids.size()).first->second);
    }
    maps.emplace_back(std::move(entries));
    const std::vector<int32_t> slots = Place(model, row_ids);
    for (size_t i = 0; i < slots.size(); ++i) expected[(row * kSlotCount) + slots[i]] = row_ids[i];
  }

  const ArrayPtr column = Ok(ArrayOfValues(maps, map.type));
  const auto pool = Ok(WorkerPool::Make(3));
  std::vector<int32_t> found;
  for (const auto [begin, count] : {std::array{0, 100}, {100, 6'000}, {6'100, 5'900}}) {
    const auto stored = Ok(shredder.Shred(*column->Slice(begin, count), *pool));
    Ok(arrow::MakeArray(stored)->ValidateFull());
    const arrow::ArrayData& mapping = *stored->child_data[0]->child_data[0];
    std::copy_n(mapping.GetValues<int32_t>(1), mapping.length, std::back_inserter(found));
  }
  EXPECT_TRUE(found == expected);
}

TEST(SlotHistory, FollowsTheWidestRowButForOutliers) {
  const auto after = [](int usual_count, int32_t usual, int32_t last) {
    SlotHistory history(100);
    history.AddFile(90);
    for (int i = 0; i < usual_count; ++i) history.AddFile(usual);
    history.AddFile(last);
    return history.NextSlotCount();
  };
  EXPECT_EQ(SlotHistory(100).NextSlotCount(), 100);
  EXPECT_EQ(after(7, 3, 3), 90);
  EXPECT_EQ(after(8, 3, 3), 3);
  EXPECT_EQ(after(19, 3, 7), 7);
  EXPECT_EQ(after(19, 3, 8), 3);
  EXPECT_EQ(after(19, 41, 52), 52);
  EXPECT_EQ(after(19, 41, 53), 41);
  EXPECT_EQ(after(19, 0, 0), 1);
  EXPECT_EQ(after(19, 500, 500), 100);
}

TEST(ShreddingFooter, DamageGivesAnErrorOrSlotsThatExist) {
  const DataField map{"m", DataType::Map(Type("STRING NOT NULL"), Type("INT")), 1};
  const ShreddingInfo info{2, 3, {{"a", {0}, true}, {"é", {0, 1}}}};
  const std::string footer = Ok(
      EncodeShreddingFooter({ShreddedField(map, 2, std::vector{0, 1}, true)}, {{"m", info}}, {}));
  EXPECT_EQ(Ok(ParseShreddingFooter(footer)).at("m").keys.at(1).text, "é");
  int error_count = 0;
  for (size_t position = 0; position < footer.size(); ++position) {
    std::string damaged = footer;
    damaged[position] = damaged[position] == 'z' ? 'A' : 'z';
    const Result<ShreddingInfos> infos = ParseShreddingFooter(damaged);
    error_count += infos.ok() ? 0 : 1;
    for (const auto& [name, found] : infos.ValueOr(ShreddingInfos())) {
      for (const auto& key : found.keys)
        EXPECT_THAT(key.slots, ::testing::Each(::testing::Lt(found.slot_count)));
    }
  }
  EXPECT_GT(error_count, 50);
}

Value WithSortedKeys(const Value& map) {
  if (map.is_null()) return map;
  const auto& entries = std::get<Entries>(map);
  std::vector<size_t> order(entries.keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, ValueLess, [&](size_t i) { return entries.keys[i]; });
  Entries sorted;
  for (const size_t i : order) {
    sorted.keys.push_back(entries.keys[i]);
    sorted.values.push_back(entries.values[i]);
  }
  return sorted;
}

Value ValueOfKey(const Value& map, const Value& key) {
  const auto* entries = std::get_if<Entries>(&map);
  for (size_t i = 0; entries != nullptr && i < entries->keys.size(); ++i) {
    if (entries->keys[i] == key) return entries->values[i];
  }
  return {};
}

// As arrays, since NaN equals no value.
void ExpectSame(const List& found, const List& expected, const DataType& type) {
  const auto options = arrow::EqualOptions().nans_equal(true);
  EXPECT_TRUE(Ok(ArrayOfValues(found, type))->Equals(Ok(ArrayOfValues(expected, type)), options));
}

List ReadColumn(const Table& table, const std::string& name, const DataType& type) {
  const auto stream = Ok(table.NewReadBuilder().WithProjection({name}).Read());
  List values;
  for (const BatchPtr& batch : Ok(stream->ToRecordBatches())) {
    Ok(batch->ValidateFull());
    for (int64_t row = 0; row < batch->num_rows(); ++row)
      values.push_back(ValueAt(*batch->column_data(0), row, type));
  }
  return values;
}

class ShreddingTest : public TableTest {
 protected:
  static DataType ValueType(RandomData& random) {
    while (true) {
      const DataType type = random.Fields(1)[0].type;
      const auto has = [&](TypeKind kind) { return ContainsKind(type, kind); };
      if (!has(TypeKind::kVector) && !has(TypeKind::kVariant) && !has(TypeKind::kMultiset))
        return type;
    }
  }

  static List RandomMaps(RandomData& random, std::mt19937_64& dice, const DataType& type,
                         List keys) {
    List maps(dice() % 200);
    for (Value& map : maps) {
      if (dice() % 8 == 0) continue;
      std::ranges::shuffle(keys, dice);
      Entries entries{
          {keys.begin(),
           keys.begin() + static_cast<int>(dice() % (dice() % 4 == 0 ? keys.size() : 3))},
          {}};
      for (const List& row : random.Rows({{"v", type}}, std::ssize(entries.keys)))
        entries.values.push_back(row[0]);
      map = std::move(entries);
    }
    return maps;
  }
};

TEST_F(ShreddingTest, RandomMapsComeBackWholeAndByKey) {
  const List keys = {std::string(),     std::string("a"), std::string("é"), std::string("\"\\\n"),
                     std::string("😀"), std::string("b"), std::string("c"), std::string(40, 'k')};
  for (uint64_t seed = 0; seed < 72; ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    RandomData random(seed);
    std::mt19937_64 dice(seed);
    const Table table = CreateIfSupported([&] {
      return Schema{.fields = {{"m", DataType::Map(Type("STRING NOT NULL"), ValueType(random))}},
                    .options = {{"fields.m.map.storage-layout", "shared-shredding"},
                                {"fields.m.map.shared-shredding.max-columns",
                                 std::to_string(1 + (dice() % 9))},
                                {"fields.m.map.shared-shredding.column-placement-policy",
                                 std::array{"plain", "sequential", "lru"}[seed % 3]},
                                {"file.format", seed % 2 == 0 ? "parquet" : "orc"},
                                {"file.compression", std::array{"zstd", "lz4", "none"}[dice() % 3]},
                                {"file.block-size", "2 kb"},
                                {"target-file-row-num", std::to_string(5 + (dice() % 100))}}};
    });
    const DataType& type = table.schema().fields[0].type;
    const DataType& value_type = type.children()[1].type;

    List expected;
    for (const char* layout : {"shared-shredding", "default", "shared-shredding"}) {
      const List maps = RandomMaps(random, dice, value_type, keys);
      const auto batch = arrow::RecordBatch::Make(table.schema().ToArrow(), std::ssize(maps),
                                                  {Ok(ArrayOfValues(maps, type))});
      Commit(Ok(table.Copy({{"fields.m.map.storage-layout", layout}})), {batch});
      std::ranges::transform(maps, std::back_inserter(expected), WithSortedKeys);
    }
    List found = ReadColumn(table, "m", type);
    std::ranges::transform(found, found.begin(), WithSortedKeys);
    ExpectSame(found, expected, type);

    for (const Value& key : {keys[dice() % keys.size()], keys[1], Value(std::string("absent"))}) {
      List values;
      for (const Value& map : expected) values.push_back(ValueOfKey(map, key));
      if (key != keys[3])
        ExpectSame(ReadColumn(table, "m[" + std::get<std::string>(key) + "]", value_type), values,
                   value_type);
    }
  }
}

// Pages and row groups then end within the runs of the mapping, and within the bitmaps of slots.
TEST_F(ShreddingTest, MostlyEmptySlotsComeBackFromSmallPages) {
  List keys;
  for (int i = 0; i < 90; ++i) keys.emplace_back("key " + std::to_string(i));
  for (uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    RandomData random(seed);
    std::mt19937_64 dice(seed);
    const Table table = CreateIfSupported([&] {
      return Schema{.fields = {{"m", DataType::Map(Type("STRING NOT NULL"), ValueType(random))}},
                    .options = {{"fields.m.map.storage-layout", "shared-shredding"},
                                {"fields.m.map.shared-shredding.max-columns", "70"},
                                {"parquet.enable.dictionary", seed % 3 == 0 ? "false" : "true"},
                                {"parquet.page.size", seed % 2 == 0 ? "100" : "4000"},
                                {"file.block-size", "60 kb"}}};
    });
    const DataType& type = table.schema().fields[0].type;
    List maps;
    while (maps.size() < 300)
      std::ranges::move(RandomMaps(random, dice, type.children()[1].type, keys),
                        std::back_inserter(maps));
    Commit(table, {arrow::RecordBatch::Make(table.schema().ToArrow(), std::ssize(maps),
                                            {Ok(ArrayOfValues(maps, type))})});

    List found = ReadColumn(table, "m", type);
    for (List* each : {&found, &maps}) std::ranges::transform(*each, each->begin(), WithSortedKeys);
    ExpectSame(found, maps, type);
  }
}

TEST_F(ShreddingTest, WhicheverCallFailsThereIsAWholeFileOrNone) {
  const auto storage = WatchedStorage::Install(environment());
  const std::vector<DataField> fields = {
      {"m", DataType::Map(Type("STRING NOT NULL"), Type("INT"))}};
  for (const char* format : {"parquet", "orc"}) {
    for (int failing_call = 0, calls = 1; calls > failing_call - 1; ++failing_call) {
      const Table table = Create({.fields = fields,
                                  .options = {{"fields.m.map.storage-layout", "shared-shredding"},
                                              {"fields.m.map.shared-shredding.max-columns", "1"},
                                              {"file.format", format}}});
      BatchTableWrite writer = Ok(table.NewBatchWriteBuilder().NewWrite());
      Ok(writer.Write(*BatchOf(fields, R"([[[["a", 1], ["b", 2]]]])")));
      calls = 0;
      storage->Watch([&](std::string_view /*call*/, const std::string& path) {
        return calls++ == failing_call ? WatchedStorage::Fault(path) : Status::OK();
      });
      Result<std::vector<CommitMessage>> messages = writer.PrepareCommit();
      if (!messages.ok()) messages = writer.PrepareCommit();
      storage->Watch(nullptr);
      writer.Abort();
      EXPECT_TRUE(messages.ok() || failing_call > 0)
          << "a failure to create the file can be retried";
      if (messages.ok()) {
        Ok(Ok(table.NewBatchWriteBuilder().NewCommit()).Commit(*messages));
        EXPECT_TRUE(ReadColumn(table, "m[b]", Type("INT")) == List(1, int64_t{2}));
      } else {
        EXPECT_EQ(FilesUnder(table.path()).size(), 1U) << format << " " << failing_call;
      }
    }
  }
}

}  // namespace
}  // namespace headrace::testing
