#include "ingest/csv/csv_syntax.h"

#include <algorithm>
#include <bit>
#include <string>

#include "ingest/text/byte_window.h"

namespace headrace {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool IsEscape(const CsvSyntax& syntax, std::string_view text, size_t i) {
  if (i + 1 >= text.size()) return false;
  if (text[i] == syntax.quote) return text[i + 1] == syntax.quote;
  return syntax.backslash_escapes && text[i] == '\\' &&
         (text[i + 1] == syntax.quote || text[i + 1] == '\\');
}

size_t ClosingQuote(const CsvSyntax& syntax, std::string_view text, size_t opening) {
  for (size_t i = opening + 1; i < text.size(); ++i) {
    if (!syntax.backslash_escapes) i = text.find(syntax.quote, i);
    if (i == kNone) break;
    if (IsEscape(syntax, text, i)) {
      ++i;
    } else if (text[i] == syntax.quote) {
      return i;
    }
  }
  return kNone;
}

bool StartsCell(const CsvSyntax& syntax, std::string_view text, size_t i) {
  while (syntax.skips_spaces && i > 0 && text[i - 1] == ' ') --i;
  return i == 0 || text[i - 1] == syntax.separator || IsLineEnd(text[i - 1]);
}

std::string_view Unescape(const CsvSyntax& syntax, std::string_view text, Unescaped& unescaped) {
  if (text.find(syntax.quote) == kNone && (!syntax.backslash_escapes || text.find('\\') == kNone))
    return text;
  std::string& plain = unescaped.emplace_back();
  for (size_t i = 0; i < text.size(); ++i) plain += text[IsEscape(syntax, text, i) ? ++i : i];
  return plain;
}

// A start of `text` that is whole records, found by counting quotes. That holds as long as every
// quote that the count takes to open a cell is at the start of one, or doubles another.
size_t SizeOfRegularRecords(const CsvSyntax& syntax, std::string_view text) {
  if (syntax.quote == 0 || syntax.backslash_escapes || text.find(syntax.quote) == kNone) return 0;
  size_t size = 0;
  uint64_t is_inside = 0;
  uint64_t may_open = 1;
  for (size_t i = 0; i < text.size(); i += ByteWindow::kSize) {
    const ByteWindow bytes(text.substr(i));
    const uint64_t quotes = bytes.Find(syntax.quote);
    const uint64_t line_ends = bytes.Find('\n', '\r');
    const uint64_t marks = quotes | line_ends | bytes.Find(syntax.separator);
    const uint64_t inside = OddSoFar(quotes ^ is_inside);
    if ((quotes & inside & ~((marks << 1) | may_open)) != 0) break;
    const uint64_t record_ends = line_ends & ~inside;
    size = record_ends != 0 ? i + std::bit_width(record_ends) : size;
    is_inside = inside >> 63;
    may_open = marks >> 63;
  }
  return size;
}

// Finds where cells end, a window at a time, in text whose quotes are each the first or last byte
// of a cell.
class PlainScanner {
 public:
  struct Marks {
    uint64_t ends;       // Of cells, and so also of records.
    uint64_t line_ends;  // Outside quotes.
    uint64_t enclosed_line_ends;
    uint64_t strays;  // At or right after a quote that is elsewhere. Later marks mean nothing.
  };

  static bool Suits(const CsvSyntax& syntax) {
    return !syntax.backslash_escapes && !syntax.skips_spaces && syntax.separator != 0 &&
           syntax.separator != syntax.quote;
  }

  explicit PlainScanner(const CsvSyntax& syntax)
      : separator_(syntax.separator), quote_(syntax.quote) {}

  Marks Next(const ByteWindow& bytes) {
    const uint64_t quotes = quote_ == 0 ? 0 : bytes.Find(quote_);
    const uint64_t inside = OddSoFar(quotes ^ is_inside_);
    const uint64_t line_ends = bytes.Find('\n', '\r');
    const uint64_t ends = (line_ends | bytes.Find(separator_)) & ~inside;
    const uint64_t closings = quotes & ~inside;
    const uint64_t stray_openings = quotes & inside & ~((ends << 1) | may_open_);
    const uint64_t stray_closings = ((closings << 1) | must_end_) & ~ends;
    is_inside_ = inside >> 63;
    may_open_ = ends >> 63;
    must_end_ = closings >> 63;
    return {ends, line_ends & ~inside, line_ends & inside, stray_openings | stray_closings};
  }

 private:
  char separator_;
  char quote_;
  // These are about the first byte of the next window.
  uint64_t is_inside_ = 0;
  uint64_t may_open_ = 1;
  uint64_t must_end_ = 0;
};

// `end` points to the separator or line end after the cell.
Cell PlainCell(const char* begin, const char* end, char quote) {
  const int margin = *begin == quote && quote != 0 ? 1 : 0;
  return {margin == 0 ? Cell::Kind::kBare : Cell::Kind::kQuoted, {begin + margin, end - margin}};
}

// Splits the first record, if it has a line end and suits a PlainScanner. Returns where it ends, or
// kNone.
size_t SplitPlainRecord(const CsvSyntax& syntax, std::string_view text, std::vector<Cell>& cells) {
  if (!PlainScanner::Suits(syntax)) return kNone;
  PlainScanner scanner(syntax);
  size_t begin = 0;
  for (size_t i = 0; i < text.size() && cells.size() < kMaxInputColumns; i += ByteWindow::kSize) {
    const PlainScanner::Marks marks = scanner.Next(ByteWindow(text.substr(i)));
    const uint64_t of_record = marks.line_ends ^ (marks.line_ends - 1);
    if ((marks.strays & of_record) != 0) break;
    for (uint64_t bits = marks.ends & of_record; bits != 0; bits &= bits - 1) {
      const size_t end = i + std::countr_zero(bits);
      cells.push_back(PlainCell(&text[begin], &text[end], syntax.quote));
      begin = end + 1;
    }
    if (marks.line_ends != 0) return begin - 1;
  }
  cells.clear();
  return kNone;
}

size_t SizeOfLineEnd(std::string_view text, size_t position) {
  return text[position] == '\r' && position + 1 < text.size() && text[position + 1] == '\n' ? 2 : 1;
}

size_t EndOfCell(std::string_view text, size_t i, char separator) {
  while (i < text.size() && text[i] != separator && !IsLineEnd(text[i])) ++i;
  return i;
}

// Returns where the cell ends.
size_t AddQuotedCell(const CsvSyntax& syntax, std::string_view text, size_t opening,
                     CsvRecord& record, Unescaped& unescaped) {
  const size_t closing = ClosingQuote(syntax, text, opening);
  if (closing == kNone) {
    record.fault = "a quote is never closed";
    record.cells.emplace_back();
    return text.size();
  }
  record.cells.emplace_back(
      Cell::Kind::kQuoted,
      Unescape(syntax, text.substr(opening + 1, closing - opening - 1), unescaped));
  const size_t end = EndOfCell(text, closing + 1, syntax.separator);
  if (!TrimCell(text.substr(closing + 1, end - closing - 1)).empty())
    record.fault = "there is text after a closing quote";
  return end;
}

// Returns where the first record ends.
size_t SplitAnyRecord(const CsvSyntax& syntax, std::string_view text, CsvRecord& record,
                      Unescaped& unescaped) {
  for (size_t begin = 0, end = 0;; begin = end + 1) {
    const size_t unescaped_count = unescaped.size();
    while (syntax.skips_spaces && begin < text.size() && text[begin] == ' ') ++begin;
    if (begin < text.size() && text[begin] == syntax.quote && syntax.quote != 0) {
      end = AddQuotedCell(syntax, text, begin, record, unescaped);
    } else {
      end = EndOfCell(text, begin, syntax.separator);
      record.cells.emplace_back(Cell::Kind::kBare, text.substr(begin, end - begin));
    }
    if (end == text.size() || text[end] != syntax.separator) return end;
    // A line of separators must not take sixteen times its size.
    if (record.cells.size() <= 2 * kMaxInputColumns) continue;
    record.cells.pop_back();
    unescaped.resize(unescaped_count);
  }
}

}  // namespace

bool CsvRecord::is_blank() const {
  return std::ranges::all_of(cells, [](const Cell& cell) {
    return cell.kind() == Cell::Kind::kBare && TrimCell(cell.text()).empty();
  });
}

size_t CsvSyntax::SizeOfRecords(std::string_view text) const {
  // A carriage return at the end may be half of a line end.
  if (text.ends_with('\r')) text.remove_suffix(1);
  size_t size = SizeOfRegularRecords(*this, text);
  for (size_t begin = size; begin < text.size();) {
    const size_t mark = std::min(quote == 0 ? kNone : text.find(quote, begin), text.size());
    for (size_t end = mark; end > begin && size < end; --end) {
      if (IsLineEnd(text[end - 1])) size = end;
    }
    const size_t last = mark < text.size() && StartsCell(*this, text, mark)
                            ? ClosingQuote(*this, text, mark)
                            : mark;
    if (last == kNone) break;
    begin = last + 1;
  }
  return size;
}

bool CsvSyntax::MayEncloseRows(std::string_view record, size_t min_width, size_t max_width) const {
  if (!SpansLines(record)) return false;
  if (min_width == 1) return true;  // Any line is a row of one cell, whatever the separator is.
  const auto has_width = [&](std::string_view line) {
    const auto width = static_cast<size_t>(std::ranges::count(line, separator) + 1);
    return width >= min_width && width <= max_width;
  };
  if (!has_width(FirstLine(record))) return false;

  // Prose has commas and semicolons too, but puts a space or a line end after them, and does not
  // number its lines.
  const bool is_punctuation = separator >= ' ';
  const std::string prose = {separator, ' '};
  const auto is_numbered = [&](std::string_view line) {
    return ParseNumber<int64_t>(TrimCell(line.substr(0, line.find(separator)))).has_value();
  };
  const bool needs_number = is_punctuation && is_numbered(FirstLine(record));
  const bool minds_spaces = is_punctuation && !skips_spaces;
  int64_t row_count = 0;
  int64_t other_count = 0;
  for (std::string_view rest = AfterFirstLine(record); !rest.empty(); rest = AfterFirstLine(rest)) {
    const std::string_view line = FirstLine(rest);
    const bool may_be_either =
        is_punctuation && !needs_number && line.ends_with(separator) && line.size() < rest.size();
    if (line.empty() || may_be_either) continue;
    const bool is_prose =
        needs_number ? !is_numbered(line) : minds_spaces && line.find(prose) != kNone;
    ++(has_width(line) && !is_prose ? row_count : other_count);
  }
  return row_count > 0 && (!is_punctuation || row_count >= other_count);
}

void CsvSyntax::TakeRecord(std::string_view& text, CsvRecord& record, Unescaped& unescaped) const {
  record.cells.clear();
  record.fault = {};
  size_t end = SplitPlainRecord(*this, text, record.cells);
  if (end == kNone) end = SplitAnyRecord(*this, text, record, unescaped);
  record.text = text.substr(0, end);
  text.remove_prefix(end == text.size() ? end : end + SizeOfLineEnd(text, end));
}

void PlainRecords::Take(std::string_view& text, size_t max_count,
                        const std::function<bool(std::string_view)>& is_wanted) {
  records_.clear();
  ends_.Truncate(0);
  if (!PlainScanner::Suits(syntax_)) return;
  const std::string_view all = text;
  PlainScanner scanner(syntax_);
  uint64_t follows_return = 0;
  size_t last_cell = width_ - 1;  // Of the next record.
  for (size_t i = 0; i < all.size() && ends_.size() <= last_cell; i += ByteWindow::kSize) {
    const ByteWindow bytes(all.substr(i));
    const PlainScanner::Marks marks = scanner.Next(bytes);
    const uint64_t stops = marks.strays | marks.enclosed_line_ends;
    const uint64_t returns = bytes.Find('\r');
    const uint64_t second_halves = ((returns << 1) | follows_return) & bytes.Find('\n');
    follows_return = returns >> 63;
    const uint64_t counted = (stops - 1) & ~stops & ~second_halves;

    CellEnd* end = ends_.Extend(ByteWindow::kSize);
    for (uint64_t bits = marks.ends & counted; bits != 0; bits &= bits - 1)
      *end++ = {&all[i + std::countr_zero(bits)]};
    ends_.Truncate(end - ends_.data());

    for (uint64_t bits = marks.line_ends & counted; bits != 0; bits &= bits - 1) {
      const char* line_end = &all[i + std::countr_zero(bits)];
      const std::string_view record = text.substr(0, line_end - text.data());
      if (records_.size() == max_count || ends_.size() <= last_cell ||
          ends_[last_cell].byte != line_end || !is_wanted(record))
        return;
      records_.push_back(record);
      last_cell += width_;
      text.remove_prefix(record.size() + SizeOfLineEnd(text, record.size()));
    }
    if (stops != 0) return;
  }
}

void PlainRecords::AppendColumn(size_t column, Cells& cells) const {
  const char quote = syntax_.quote;
  const size_t width = width_;
  Cell* cell = cells.Extend(records_.size());
  const CellEnd* ends = ends_.data();
  for (const std::string_view record : records_) {
    *cell++ = PlainCell(column == 0 ? record.data() : ends[column - 1].byte + 1, ends[column].byte,
                        quote);
    ends += width;
  }
}

}  // namespace headrace
