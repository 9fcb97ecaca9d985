#include "index/spilling_map.h"

#include <map>
#include <random>

#include <gtest/gtest.h>

#include "io/environment.h"
#include "support/status.h"

namespace headrace::testing {
namespace {

using Map = SpillingMap<uint32_t, uint16_t>;

// Keys repeat, so that a later run must hide an earlier one. The last rounds have no filters.
void CheckAgainstPlainMap(uint32_t seed) {
  std::mt19937 random(seed);
  const auto any_key = [&] { return static_cast<uint32_t>(random() % 60'000) * 71'581U; };
  const Environment environment = Ok(ResolveLocation(::testing::TempDir())).environment;
  ScratchFile scratch(*environment.storage, ::testing::TempDir(), int64_t{1} << 30);
  Map map(scratch);
  std::map<uint32_t, uint16_t> model;
  for (uint16_t round = 0; round < 30; ++round) {
    const size_t count = 1 + (random() % 4'000);
    map.Reserve(count);
    for (size_t i = 0; i < count; ++i) {
      const uint32_t key = any_key();
      map.Set(key, round);
      model[key] = round;
    }
    if (round % 4 != 0) Ok(map.Shrink());
    if (round == 21) Ok(map.Shrink());

    std::vector<uint32_t> keys = {0, std::numeric_limits<uint32_t>::max()};
    std::generate_n(std::back_inserter(keys), 2'000, any_key);
    const PodVector<uint16_t> found = Ok(map.Find(keys));
    for (size_t i = 0; i < keys.size(); ++i)
      ASSERT_EQ(found[i], model.contains(keys[i]) ? model[keys[i]] : Map::kAbsent) << keys[i];
  }
  EXPECT_LT(map.size_in_memory(), model.size() / 4);
}

TEST(SpillingMapTest, FindsWhatAPlainMapHoldsHoweverOftenItSpills) {
  for (uint32_t seed = 1; seed <= 3; ++seed) CheckAgainstPlainMap(seed);
}

}  // namespace
}  // namespace headrace::testing
