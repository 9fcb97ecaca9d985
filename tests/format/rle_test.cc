#include "format/parquet/rle.h"

#include <algorithm>
#include <vector>

#include <arrow/util/bit_util.h>
#include <gtest/gtest.h>

#include "support/random_data.h"

namespace headrace::testing {
namespace {

// Reads a bit at a time. The result may end with the padding of a group.
std::vector<uint32_t> DecodeRle(const ByteVector& bytes, int bit_width) {
  std::vector<uint32_t> values;
  const auto number_at = [&](size_t first_bit) {
    uint32_t number = 0;
    for (int i = 0; i < bit_width; ++i)
      number |= uint32_t{arrow::bit_util::GetBit(bytes.data(), first_bit + i)} << i;
    return number;
  };
  for (size_t at = 0; at < bytes.size();) {
    uint64_t header = 0;
    for (int shift = 0; shift == 0 || bytes[at - 1] >= 0x80; shift += 7)
      header |= uint64_t{bytes[at++] & 0x7FU} << shift;
    const uint64_t count = header / 2;
    if (header % 2 == 0) {
      values.insert(values.end(), count, number_at(8 * at));
      at += (bit_width + 7) / 8;
    } else {
      for (size_t i = 0; i < 8 * count; ++i)
        values.push_back(number_at((8 * at) + (i * bit_width)));
      at += count * bit_width;
    }
  }
  return values;
}

void ExpectEncodes(const ByteVector& bytes, const std::vector<uint32_t>& values, int bit_width) {
  ByteVector one_by_one;
  EncodeRle(values, bit_width, one_by_one);
  EXPECT_TRUE(std::ranges::equal(bytes.span(), one_by_one.span()));
  std::vector<uint32_t> decoded = DecodeRle(bytes, bit_width);
  ASSERT_LT(decoded.size() - values.size(), 8);
  decoded.resize(values.size());
  EXPECT_EQ(decoded, values);
}

TEST(Rle, RepeatsGiveTheBytesOfTheirValues) {
  for (int bit_width = 1; bit_width <= 32; ++bit_width) {
    RandomData random(bit_width);
    std::vector<uint32_t> values;
    std::vector<uint32_t> repeats;
    std::vector<uint32_t> all;
    for (int i = 0; i < 300; ++i) {
      values.push_back(random.Between(0, 1) * random.Between(0, (int64_t{1} << bit_width) - 1));
      repeats.push_back(random.Between(1, random.Between(1, 70)));
      all.insert(all.end(), repeats.back(), values.back());
    }
    ByteVector bytes;
    EncodeRle(values, repeats, bit_width, bytes);
    ExpectEncodes(bytes, all, bit_width);
  }
}

TEST(Rle, BitmapsAmongRunsGiveTheBytesOfTheirLevels) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    RandomData random(seed);
    std::vector<uint32_t> all;
    ByteVector bytes;
    RleEncoder<uint8_t> encoder(2, bytes);
    for (int step = 0; step < 8; ++step) {
      const auto level = static_cast<uint8_t>(random.Between(0, 2));
      const int64_t count = random.Between(1, random.Between(1, 400));
      if (random.Between(0, 2) == 0) {
        encoder.Add(level, count);
        all.insert(all.end(), count, level);
        continue;
      }
      const int64_t offset = random.Between(0, 70);
      std::vector<uint8_t> bitmap(arrow::bit_util::BytesForBits(offset + count), 0xA5);
      const int64_t mean_run = random.Between(1, 90);
      bool is_set = random.Between(0, 1) == 0;
      for (int64_t i = 0; i < count; ++i) {
        if (random.Between(0, mean_run) == 0) is_set = !is_set;
        arrow::bit_util::SetBitTo(bitmap.data(), offset + i, is_set);
        all.push_back(level + (is_set ? 1 : 0));
      }
      encoder.AddBits(bitmap.data(), offset, count, level);
    }
    encoder.Flush();
    ExpectEncodes(bytes, all, 2);
  }
}

}  // namespace
}  // namespace headrace::testing
