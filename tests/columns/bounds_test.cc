#include "columns/bounds.h"

#include <algorithm>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

namespace headrace::testing {
namespace {

// With so few letters, strings often share their prefix, or differ only in zeros at their ends.
TEST(Bounds, OfBytesAreThoseOfComparingThemAll) {
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    const char usual = round % 2 == 0 ? '\0' : '\xFF';
    std::vector<std::string> strings(1 + (random() % 6));
    for (std::string& text : strings) {
      text.assign(random() % 12, usual);
      if (!text.empty() && random() % 2 == 0) text[random() % text.size()] = 'a';
    }
    Bounds<std::string_view> bounds;
    bounds.Add(std::vector<std::string_view>(strings.begin(), strings.end()));
    ASSERT_EQ(bounds.min(), std::ranges::min(strings));
    ASSERT_EQ(bounds.max(), std::ranges::max(strings));
  }
}

}  // namespace
}  // namespace headrace::testing
