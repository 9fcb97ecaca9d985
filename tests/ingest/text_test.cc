// The fast paths of text, against the general ones.

#include <array>
#include <random>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "base/format.h"
#include "columns/text/time_text.h"
#include "ingest/csv/csv_syntax.h"

namespace headrace::testing {
namespace {

template <size_t kCount>
std::string_view OneOf(std::mt19937& random, const std::array<const char*, kCount>& choices) {
  return choices.at(random() % kCount);
}

TEST(CsvSyntax, CutsTextOnlyWhereARecordEnds) {
  const std::array cells = {"", "a", "twelve bytes", R"("x,y")", "\"x\ny\"", R"("""")", R"("")"};
  const std::array odd_cells = {R"(5" disk)", R"("a"b"c)", R"("a" )"};
  const std::array ends = {",", ",", ",", "\n", "\r\n", "\r"};
  const CsvSyntax syntax;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    while (text.size() < 400) {
      text += random() % 50 == 0 ? OneOf(random, odd_cells) : OneOf(random, cells);
      text += OneOf(random, ends);
    }
    text += "last\n";

    CsvRecord record;
    Unescaped unescaped;
    size_t size = 0;
    for (std::string_view rest = text; !rest.empty();) {
      syntax.TakeRecord(rest, record, unescaped);
      const size_t end = text.size() - rest.size();
      for (size_t cut = size + 1; cut < end; ++cut)
        ASSERT_EQ(syntax.SizeOfRecords({text.data(), cut}), size) << seed << " at " << cut;
      size = end;
    }
    ASSERT_EQ(syntax.SizeOfRecords(text), size) << seed;
  }
}

// Without spaces in the text, skipping them changes nothing but the path that is taken.
TEST(CsvSyntax, SplitsAlikeOnBothPaths) {
  const std::array pieces = {",", ",", "\n", "\r\n", "a", "0123456789", R"(,"x,y",)", R"(,"",)"};
  const auto take = [](const CsvSyntax& syntax, std::string_view& text) {
    CsvRecord record;
    Unescaped unescaped;
    syntax.TakeRecord(text, record, unescaped);
    std::string shown = Format("{}|{}|{}", record.text, record.fault, text.size());
    for (const Cell& cell : record.cells)
      shown += Format("|{}:{}", static_cast<int>(cell.kind()), cell.text());
    return shown;
  };
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    std::string text(seed % 64, 'x');
    while (text.size() < 300) text += random() % 30 == 0 ? "\"" : OneOf(random, pieces);
    std::string_view rest = text;
    for (std::string_view other = text; !rest.empty();)
      ASSERT_EQ(take({}, rest), take({.skips_spaces = true}, other)) << seed;
  }
}

TEST(PlainRecords, AreSplitAsEachRecordAloneIs) {
  const std::array cells = {"", "a", "0123456789", R"("x,y")", R"("")"};
  const std::array odd_cells = {R"(5" disk)", R"("a""b")", R"("a" )", "\"x\ny\"", "x,y", "\n"};
  const std::array line_ends = {"\n", "\r\n", "\r"};
  const CsvSyntax syntax;
  size_t plain_count = 0;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    const size_t width = 1 + (seed % 7);
    std::string text(seed % 64, 'x');
    for (size_t i = 1; text.size() < 400; ++i) {
      text += random() % 40 == 0 ? OneOf(random, odd_cells) : OneOf(random, cells);
      text += i % width == 0 ? OneOf(random, line_ends) : ",";
    }
    PlainRecords plain(syntax, width);
    CsvRecord record;
    Unescaped unescaped;
    for (std::string_view rest = text; !rest.empty(); syntax.TakeRecord(rest, record, unescaped)) {
      std::string_view model = rest;
      plain.Take(rest, 1 + (random() % 20), [](std::string_view) { return true; });
      std::vector<Cells> columns(width);
      for (size_t i = 0; i < width; ++i) plain.AppendColumn(i, columns[i]);
      for (size_t row = 0; row < plain.records().size(); ++row, ++plain_count) {
        syntax.TakeRecord(model, record, unescaped);
        ASSERT_EQ(plain.records()[row], record.text) << seed;
        ASSERT_EQ(record.cells.size(), width) << seed;
        ASSERT_EQ(record.fault, "") << seed;
        for (size_t i = 0; i < width; ++i) {
          ASSERT_EQ(columns[i][row].kind(), record.cells[i].kind()) << seed;
          ASSERT_EQ(columns[i][row].text(), record.cells[i].text()) << seed;
        }
      }
      ASSERT_EQ(rest.size(), model.size()) << seed;
    }
  }
  EXPECT_GT(plain_count, 10'000);
}

TEST(Moment, IsTheSameWithHyphensAndSlashes) {
  const std::array fractions = {"", ".", ".5", ".000120", ".123456789", ".1234567891", "Z", "x"};
  int parsed_count = 0;
  for (unsigned seed = 0; seed < 5000; ++seed) {
    std::mt19937 random(seed);
    std::string text = Format("{:04}-{:02}-{:02}", random() % 10'000, random() % 14, random() % 33);
    if (seed % 4 != 0) {
      text += Format(" {:02}:{:02}:{:02}{}", random() % 26, random() % 62, random() % 62,
                     OneOf(random, fractions));
    }
    const std::optional<Moment> iso = Moment::Parse(text);
    text[4] = text[7] = '/';
    const std::optional<Moment> other = Moment::Parse(text);
    ASSERT_EQ(iso.has_value(), other.has_value()) << text;
    if (!iso || !other) continue;
    ++parsed_count;
    ASSERT_EQ(iso->Day({}), other->Day({})) << text;
    ASSERT_EQ(iso->nanos_of_day, other->nanos_of_day) << text;
  }
  EXPECT_GT(parsed_count, 1000);
}

}  // namespace
}  // namespace headrace::testing
