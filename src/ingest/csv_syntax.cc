#include "ingest/csv_syntax.h"

#include <algorithm>
#include <bit>

#include "ingest/byte_window.h"

namespace headrace {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }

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

// Bit i is set if an odd number of `bits` are set up to i.
uint64_t OddSoFar(uint64_t bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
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

// Finds the separators and line ends of a text, from its start to its end.
class CellEnds {
 public:
  CellEnds(std::string_view text, char separator) : text_(text), separator_(separator) { Load(0); }

  // The first from `i` on, or the end of the text.
  size_t From(size_t i) {
    for (; i < text_.size(); i = start_ + ByteWindow::kSize) {
      if (i >= start_ + ByteWindow::kSize) Load(i);
      if (const uint64_t ahead = bits_ >> (i - start_); ahead != 0)
        return std::min(i + std::countr_zero(ahead), text_.size());
    }
    return text_.size();
  }

 private:
  void Load(size_t start) {
    start_ = start;
    bits_ = ByteWindow(text_.substr(start)).Find(separator_, '\n', '\r');
  }

  std::string_view text_;
  char separator_;
  size_t start_ = 0;
  uint64_t bits_ = 0;
};

// Returns where the cell ends.
size_t AddQuotedCell(const CsvSyntax& syntax, std::string_view text, size_t opening,
                     CsvRecord& record, Unescaped& unescaped) {
  // Nearly always, the next quote ends the cell.
  if (const size_t next = text.find(syntax.quote, opening + 1);
      next != kNone && next + 1 < text.size() && !syntax.backslash_escapes &&
      (text[next + 1] == syntax.separator || IsLineEnd(text[next + 1]))) {
    record.cells.emplace_back(Cell::Kind::kQuoted, text.substr(opening + 1, next - opening - 1));
    return next + 1;
  }
  const size_t closing = ClosingQuote(syntax, text, opening);
  if (closing == kNone) {
    record.fault = "a quote is never closed";
    record.cells.emplace_back();
    return text.size();
  }
  record.cells.emplace_back(
      Cell::Kind::kQuoted,
      Unescape(syntax, text.substr(opening + 1, closing - opening - 1), unescaped));
  const size_t end = CellEnds(text.substr(closing), syntax.separator).From(1) + closing;
  if (!TrimCell(text.substr(closing + 1, end - closing - 1)).empty())
    record.fault = "there is text after a closing quote";
  return end;
}

}  // namespace

bool CsvRecord::is_blank() const {
  return std::ranges::all_of(cells, [](const Cell& cell) {
    return cell.kind() == Cell::Kind::kBare && TrimCell(cell.text()).empty();
  });
}

size_t CsvSyntax::SizeOfRecords(std::string_view text) const {
  if (text.ends_with('\r')) text.remove_suffix(1);  // It may be half of a line end.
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

void CsvSyntax::TakeRecord(std::string_view& text, CsvRecord& record, Unescaped& unescaped) const {
  record.cells.clear();
  record.fault = {};
  CellEnds ends(text, separator);
  size_t end = 0;
  for (size_t begin = 0;; begin = end + 1) {
    while (skips_spaces && begin < text.size() && text[begin] == ' ') ++begin;
    if (begin < text.size() && text[begin] == quote && quote != 0) {
      end = AddQuotedCell(*this, text, begin, record, unescaped);
    } else {
      end = ends.From(begin);
      record.cells.emplace_back(Cell::Kind::kBare,
                                std::string_view(text.data() + begin, end - begin));
    }
    if (end == text.size() || text[end] != separator) break;
    // A line of separators must not take sixteen times its size.
    if (record.cells.size() > 2 * kMaxInputColumns) record.cells.pop_back();
  }
  record.text = text.substr(0, end);
  text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
}

}  // namespace headrace
