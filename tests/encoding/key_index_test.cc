#include "encoding/key_index.h"

#include <map>
#include <random>
#include <span>
#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace headrace::testing {
namespace {

// Numbers the items as the encoders do: as many as are known at once, and then one that is new.
template <typename Index, typename Item>
void ExpectNumbersOfFirstSight(const std::vector<Item>& items) {
  Index index;
  std::vector<uint32_t> numbers(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    index.PrepareFor(items.size());
    i += index.FindLeading(std::span(items).subspan(i), numbers.data() + i);
    if (i == items.size()) break;
    const size_t size_before = index.size();
    numbers[i] = index.FindOrAdd(items[i]);
    ASSERT_EQ(numbers[i], size_before);
  }
  std::map<Item, uint32_t> model;
  for (size_t i = 0; i < items.size(); ++i)
    ASSERT_EQ(numbers[i], model.emplace(items[i], model.size()).first->second);
}

TEST(KeyIndex, StringsOfAnyLengthAreToldApartFromTheirNeighbours) {
  std::mt19937 random(1);
  for (const size_t count : {1, 3, 50, 20'000}) {
    // Zero bytes look like the padding of a short key. The buffer ends with the last string.
    std::vector<size_t> ends;
    std::string text;
    while (ends.size() < count) {
      for (size_t size = random() % 11; size > 0; --size) text += random() % 2 == 0 ? '\0' : 'a';
      ends.push_back(text.size());
    }
    const std::vector<char> buffer(text.begin(), text.end());
    std::vector<std::string_view> strings;
    for (size_t begin = 0; const size_t end : ends) {
      strings.emplace_back(buffer.data() + begin, end - begin);
      begin = end;
    }
    ExpectNumbersOfFirstSight<BytesIndex>(strings);
  }
}

TEST(KeyIndex, WideNumbersWithOneKeyAreToldApart) {
  std::mt19937 random(1);
  std::vector<Int128> numbers;
  for (int i = 0; i < 20'000; ++i) {
    const uint64_t high = random() % 20;
    numbers.push_back((Int128{high} << 64) | ((high * 31) ^ (random() % 3)));
  }
  ExpectNumbersOfFirstSight<NumberIndex<Int128>>(numbers);
}

}  // namespace
}  // namespace headrace::testing
