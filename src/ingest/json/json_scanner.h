#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/text.h"
#include "columns/text/text_word.h"
#include "ingest/text/cell.h"

namespace headrace {

/// Takes JSON apart one level at a time. Numbers keep their text, so that none is rounded before
/// its type is known. NaN and Infinity are numbers, as Python writes them.
class JsonScanner {
 public:
  JsonScanner(std::string_view text, Unescaped& unescaped) : rest_(text), unescaped_(&unescaped) {}

  /// The size of the array, object or string that `text` starts with, or npos if that does not end.
  static size_t SizeOfEnclosed(std::string_view text);

  /// Nothing if `text` is not one value. Arrays and objects are checked only when they are opened.
  static std::optional<Cell> Parse(std::string_view text, Unescaped& unescaped);

  /// Calls `visit(value)` for each element of an array, while that returns true. Returns whether
  /// the array is valid, and was visited to its end.
  template <typename Visit>
  bool ForEachElement(const Visit& visit) {
    return ForEachItem('[', ']', [&] {
      Cell value;
      return TakeValue(value) && visit(value);
    });
  }

  /// The same with `visit(key, value)` for an object.
  template <typename Visit>
  bool ForEachMember(const Visit& visit) {
    return ForEachMember([] { return std::string_view(); }, visit);
  }

  /// This is faster where `guess()` gives the next key, and `visit` then gets that very view. No
  /// guess may have a quote or a backslash.
  template <typename Guess, typename Visit>
  bool ForEachMember(const Guess& guess, const Visit& visit) {
    return ForEachItem('{', '}', [&] {
      Cell key;
      Cell value;
      return TakeKey(guess(), key) && Skip(':') && TakeValue(value) && visit(key.text(), value);
    });
  }

 private:
  template <typename TakeItem>
  bool ForEachItem(char open, char close, const TakeItem& take_item) {
    if (!Skip(open)) return false;
    // A comma before the end changes no value, and people leave them.
    while (!Skip(close)) {
      if (!take_item()) return false;
      if (!Skip(',')) return Skip(close) && AtEnd();
    }
    return AtEnd();
  }

  // The steps that every member takes are inline, and those of rare values are not.
  bool AtEnd() {
    const auto is_space = [](char c) {
      return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
    };
    while (!rest_.empty() && is_space(rest_[0])) rest_.remove_prefix(1);
    return rest_.empty();
  }

  bool Skip(char mark) {
    if (AtEnd() || rest_[0] != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool TakeValue(Cell& value) {
    if (AtEnd()) return false;
    if (rest_[0] == '"') return TakeString(value);
    size_t size = EndOfDigits(rest_[0] == '-' ? 1 : 0);
    if (size < rest_.size() && rest_[size] == '.') size = EndOfDigits(size + 1);
    if (size >= rest_.size() || !EndsWord(rest_[size]))
      return Take(ScanAny(rest_, *unescaped_), value);
    value = {Cell::Kind::kNumber, rest_.substr(0, size)};
    rest_.remove_prefix(size);
    return true;
  }

  bool TakeKey(std::string_view guess, Cell& key) {
    if (AtEnd() || rest_[0] != '"') return false;
    const size_t size = guess.size();
    if (size == 0 || size + 2 > rest_.size() || rest_[size + 1] != '"' ||
        !StartsWithShort(rest_.data() + 1, guess))
      return TakeString(key);
    key = {Cell::Kind::kString, guess};
    rest_.remove_prefix(size + 2);
    return true;
  }

  // Most keys are so short that a call of memcmp would cost more than the comparison.
  static bool StartsWithShort(const char* text, std::string_view start) {
    const std::string_view own(text, start.size());
    return own.size() <= sizeof(uint64_t) ? LoadUpToWord(own) == LoadUpToWord(start) : own == start;
  }

  bool TakeString(Cell& value) {
    const size_t end = FindQuoteOrBackslash(rest_, 1);
    if (end == rest_.size() || rest_[end] != '"') return Take(ScanAny(rest_, *unescaped_), value);
    value = {Cell::Kind::kString, {rest_.data() + 1, end - 1}};
    rest_.remove_prefix(end + 1);
    return true;
  }

  // Where the digits from `begin` on end, or npos if there are none.
  size_t EndOfDigits(size_t begin) const {
    size_t end = begin;
    if (begin + sizeof(uint64_t) <= rest_.size())
      end += std::countr_zero(NonDigits(DigitValues(LoadBytes<uint64_t>(&rest_[begin])))) / 8;
    while (end < rest_.size() && IsDigit(rest_[end])) ++end;
    return end == begin ? std::string_view::npos : end;
  }

  static bool EndsWord(char c) {
    return c == ',' || c == '}' || c == ']' || static_cast<int8_t>(c) <= ' ';
  }

  // Returns the size of `text` if there is none from `begin` on.
  static size_t FindQuoteOrBackslash(std::string_view text, size_t begin) {
    for (; begin + sizeof(uint64_t) <= text.size(); begin += sizeof(uint64_t)) {
      const auto word = LoadBytes<uint64_t>(text.data() + begin);
      const uint64_t found = FirstOf(word, '"') | FirstOf(word, '\\');
      if (found != 0) return begin + (std::countr_zero(found) / 8);
    }
    while (begin < text.size() && text[begin] != '"' && text[begin] != '\\') ++begin;
    return begin;
  }

  struct Scanned {
    Cell value;
    size_t size = 0;  // How much text the value takes. It is 0 if that is not valid.
  };

  // Scans the first value of `text`, which must start with no space.
  static Scanned ScanAny(std::string_view text, Unescaped& unescaped);

  bool Take(const Scanned& scanned, Cell& value) {
    value = scanned.value;
    rest_.remove_prefix(scanned.size);
    return scanned.size > 0;
  }

  std::string_view rest_;
  Unescaped* unescaped_;
};

inline std::string NotJson(const Cell& cell) { return Quote(cell.text()) + " is not valid JSON"; }

}  // namespace headrace
