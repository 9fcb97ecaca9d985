#include "ingest/json/json_scanner.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text_scanner.h"
#include "ingest/text/byte_window.h"

namespace headrace {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

bool IsNumber(std::string_view word) {
  TextScanner scanner(word);
  scanner.Skip('-');
  if (scanner.rest() == "NaN" || scanner.rest() == "Infinity") return true;
  if (scanner.Digits().empty() || (scanner.Skip('.') && scanner.Digits().empty())) return false;
  if (!scanner.Skip('e') && !scanner.Skip('E')) return scanner.matched();
  if (!scanner.Skip('+')) scanner.Skip('-');
  return !scanner.Digits().empty() && scanner.matched();
}

// Takes "\u" and four hexadecimal digits off `text`, and returns their value, or else -1.
int32_t TakeCodeUnit(std::string_view& text) {
  constexpr size_t kSize = 6;
  if (text.size() < kSize || !text.starts_with("\\u")) return -1;
  uint16_t unit = 0;
  const char* end = text.data() + kSize;
  if (std::from_chars(text.data() + 2, end, unit, 16).ptr != end) return -1;
  text.remove_prefix(kSize);
  return unit;
}

// Takes the escape that `text` starts with, and returns whether it is valid.
bool TakeEscape(std::string_view& text, std::string& plain) {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  if (const size_t letter = kLetters.find(text[1]); letter != kNotFound) {
    plain += kMeanings[letter];
    text.remove_prefix(2);
    return true;
  }
  constexpr int32_t kHighSurrogates = 0xD800;
  constexpr int32_t kLowSurrogates = 0xDC00;
  constexpr int32_t kHalf = 0x3FF;
  int32_t code_point = TakeCodeUnit(text);
  if (code_point < 0 || (code_point & ~kHalf) == kLowSurrogates) return false;
  if ((code_point & ~kHalf) == kHighSurrogates) {
    const int32_t low = TakeCodeUnit(text);
    if ((low & ~kHalf) != kLowSurrogates) return false;
    code_point = 0x10000 + ((code_point & kHalf) << 10) + (low & kHalf);
  }
  std::array<uint8_t, 4> bytes = {};
  plain += AsText(bytes.data(), utf8proc_encode_char(code_point, bytes.data()));
  return true;
}

// `text` is what lies between a string's quotes.
bool AppendUnescaped(std::string_view text, std::string& plain) {
  if (std::ranges::any_of(text, [](char c) { return static_cast<uint8_t>(c) < ' '; })) return false;
  plain.reserve(text.size());
  while (true) {
    const std::string_view run = text.substr(0, text.find('\\'));
    plain += run;
    text.remove_prefix(run.size());
    if (text.empty()) return true;
    if (!TakeEscape(text, plain)) return false;
  }
}

// Finds the bytes of strings, a window at a time.
class StringFinder {
 public:
  // Sets the bits from each opening quote up to the byte before its closing one.
  uint64_t Next(const ByteWindow& bytes) {
    uint64_t quotes = bytes.Find('"') & ~is_escaped_;
    uint64_t backslashes = bytes.Find('\\') & ~is_escaped_;
    is_escaped_ = 0;
    while (backslashes != 0) {
      const uint64_t first = backslashes & -backslashes;
      const bool escapes = (OddSoFar(quotes ^ is_inside_) & first) != 0;
      const uint64_t escaped = escapes ? first << 1 : 0;
      is_escaped_ = escapes ? first >> 63 : 0;
      quotes &= ~escaped;
      backslashes &= ~(first | escaped);
    }
    const uint64_t inside = OddSoFar(quotes ^ is_inside_);
    is_inside_ = inside >> 63;
    return inside;
  }

 private:
  // These are about the first byte of the next window.
  uint64_t is_inside_ = 0;
  uint64_t is_escaped_ = 0;
};

}  // namespace

size_t JsonScanner::SizeOfEnclosed(std::string_view text) {
  if (text.empty()) return kNotFound;
  if (text[0] == '"') {
    size_t end = FindQuoteOrBackslash(text, 1);
    while (end < text.size() && text[end] != '"') end = FindQuoteOrBackslash(text, end + 2);
    return end < text.size() ? end + 1 : kNotFound;
  }
  if (text[0] != '[' && text[0] != '{' && text[0] != ']' && text[0] != '}') return 1;
  StringFinder strings;
  int64_t depth = 0;
  for (size_t i = 0; i < text.size(); i += ByteWindow::kSize) {
    const ByteWindow bytes(text.substr(i));
    const uint64_t brackets = bytes.Find('[', '{', ']', '}') & ~strings.Next(bytes);
    for (uint64_t bits = brackets; bits != 0; bits &= bits - 1) {
      const size_t position = i + std::countr_zero(bits);
      depth += text[position] == '[' || text[position] == '{' ? 1 : -1;
      if (depth == 0) return position + 1;
    }
  }
  return kNotFound;
}

std::optional<Cell> JsonScanner::Parse(std::string_view text, Unescaped& unescaped) {
  JsonScanner scanner(text, unescaped);
  Cell value;
  return scanner.TakeValue(value) && scanner.AtEnd() ? std::optional(value) : std::nullopt;
}

[[gnu::noinline]] JsonScanner::Scanned JsonScanner::ScanAny(std::string_view text,
                                                            Unescaped& unescaped) {
  const auto whole = [](Cell::Kind kind, std::string_view value) {
    return Scanned{{kind, value}, value.size()};
  };
  const char first = text[0];
  if (first != '"' && first != '[' && first != '{') {
    const std::string_view word(text.begin(), std::ranges::find_if(text, EndsWord));
    if (word == "null") return whole(Cell::Kind::kNull, word);
    if (word == "true" || word == "false") return whole(Cell::Kind::kBoolean, word);
    return IsNumber(word) ? whole(Cell::Kind::kNumber, word) : Scanned();
  }
  const size_t size = SizeOfEnclosed(text);
  if (size == kNotFound) return {};
  if (first != '"')
    return whole(first == '[' ? Cell::Kind::kArray : Cell::Kind::kObject, text.substr(0, size));
  std::string& plain = unescaped.emplace_back();
  if (!AppendUnescaped(text.substr(1, size - 2), plain)) return {};
  return {{Cell::Kind::kString, plain}, size};
}

}  // namespace headrace
