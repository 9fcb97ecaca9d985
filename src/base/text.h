#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

std::string AsciiLower(std::string_view text);

/// Without the ASCII white space at either end.
std::string_view Trim(std::string_view text);

/// The parts between separators, untrimmed. Empty text has one empty part.
std::vector<std::string> SplitText(std::string_view text, char separator);

/// The items of an option such as "a, b": trimmed, and without empty ones.
std::vector<std::string> SplitList(std::string_view text);

std::string JoinText(const std::vector<std::string>& parts, std::string_view separator);

/// The number that is the whole of `text`, if it is one and fits.
template <typename Number>
std::optional<Number> ParseNumber(std::string_view text) {
  Number number{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && stop == text.data() + text.size() ? std::optional(number)
                                                                   : std::nullopt;
}

/// Whether `name` is one component, so that a path which ends with it stays in its directory.
inline bool IsFileName(std::string_view name) {
  return !name.empty() && name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

bool IsUtf8(std::string_view text);

/// How many bytes the character at the start of `text` takes, or 0 if none starts there.
size_t FirstCharacterBytes(std::string_view text);

// These take valid UTF-8.
size_t CountCodePoints(std::string_view text);
std::string_view FirstCodePoints(std::string_view text, size_t count);
std::u32string DecodeUtf8(std::string_view text);
std::string EncodeUtf8(std::u32string_view code_points);

/// `text` in quotes for a message: cut short, with control characters and bad bytes escaped.
std::string Quote(std::string_view text);

/// An option's key in quotes, up to where a mistyped separator may have joined a secret to it.
std::string QuoteKey(std::string_view key);

}  // namespace headrace
