#include "ingest/text/byte_window.h"

#include <string>

#include <gtest/gtest.h>

#include "support/random_data.h"

namespace headrace::testing {
namespace {

TEST(ByteWindow, TheVectorAndPortablePathsFindTheSameBytes) {
  EXPECT_EQ(ByteWindow("a,\"b").FindPortably(',', '"'), 0b110U);
  constexpr std::string_view kLetters = ",\"\n\xFF\x80z";
  RandomData random(1);
  for (int size = 0; size < 200; ++size) {
    std::string text;
    for (int i = 0; i < size; ++i) text += kLetters[random.Between(0, std::ssize(kLetters) - 1)];
    const ByteWindow window(text);
    EXPECT_EQ(window.Find(',', '\xFF'), window.FindPortably(',', '\xFF')) << size;
  }
}

}  // namespace
}  // namespace headrace::testing
