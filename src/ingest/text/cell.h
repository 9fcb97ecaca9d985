// What CSV and JSON are both split into, before any type is known.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "base/pod_vector.h"
#include "base/text.h"
#include "ingest/limits.h"

namespace headrace {

class Cell {
 public:
  enum class Kind : uint8_t {
    kNull,
    kBare,    ///< CSV, without quotes.
    kQuoted,  ///< CSV, with its quotes taken off.
    kString,  ///< A JSON string, with its quotes taken off.
    kNumber,
    kBoolean,
    kArray,  ///< The JSON text of an array. kObject likewise has that of an object.
    kObject,
  };

  Cell() = default;
  Cell(Kind kind, std::string_view text)
      : data_(text.data()), size_(static_cast<uint32_t>(text.size())), kind_(kind) {}

  Kind kind() const { return kind_; }
  std::string_view text() const { return {data_, size_}; }
  bool is_csv() const { return kind_ == Kind::kBare || kind_ == Kind::kQuoted; }
  bool is_nested() const { return kind_ >= Kind::kArray; }

 private:
  const char* data_ = "";
  uint32_t size_ = 0;
  Kind kind_ = Kind::kNull;
};

using Cells = PodVector<Cell>;

/// Owns the text of the cells that had escapes. The text of other cells lies in the input.
using Unescaped = std::deque<std::string>;

inline bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }

inline bool SpansLines(std::string_view text) {
  return text.find('\n') != std::string_view::npos || text.find('\r') != std::string_view::npos;
}

inline std::string_view FirstLine(std::string_view text) {
  return {text.begin(), std::ranges::find_if(text, IsLineEnd)};
}

inline std::string_view AfterFirstLine(std::string_view text) {
  text.remove_prefix(FirstLine(text).size());
  return text.substr(std::min<size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
}

/// Without ASCII and no-break spaces at either end.
inline std::string_view TrimCell(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (is_visible(text.front()) && is_visible(text.back()))) return text;
  while (!text.empty() && (is_space(text.front()) || text.starts_with(kNoBreakSpace)))
    text.remove_prefix(is_space(text.front()) ? 1 : 2);
  while (!text.empty() && (is_space(text.back()) || text.ends_with(kNoBreakSpace)))
    text.remove_suffix(is_space(text.back()) ? 1 : 2);
  return text;
}

}  // namespace headrace
