#include "ingest/csv_syntax.h"

#include <algorithm>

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

}  // namespace

bool CsvRecord::is_blank() const {
  return std::ranges::all_of(cells, [](const Cell& cell) {
    return cell.kind() == Cell::Kind::kBare && TrimCell(cell.text()).empty();
  });
}

size_t CsvSyntax::SizeOfRecords(std::string_view text) const {
  if (text.ends_with('\r')) text.remove_suffix(1);  // It may be half of a line end.
  size_t size = 0;
  for (size_t begin = 0; begin < text.size();) {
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
  size_t end = 0;
  for (size_t begin = 0;; begin = end + 1) {
    while (skips_spaces && begin < text.size() && text[begin] == ' ') ++begin;
    if (begin < text.size() && text[begin] == quote && quote != 0) {
      end = AddQuotedCell(*this, text, begin, record, unescaped);
    } else {
      end = EndOfCell(text, begin, separator);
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
