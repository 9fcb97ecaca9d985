#include "base/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include <arrow/util/utf8.h>

#include "base/bytes.h"
#include "base/format.h"

namespace headrace {
namespace {

// A byte that starts no character is taken for U+FFFD.
char32_t TakeCodePoint(std::string_view& text) {
  utf8proc_int32_t code_point = 0;
  const auto size = utf8proc_iterate(AsBytes(text), std::ssize(text), &code_point);
  text.remove_prefix(size > 0 ? size : 1);
  return size > 0 ? code_point : U'\uFFFD';
}

}  // namespace

std::string AsciiLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string> SplitText(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
  }
  return parts;
}

std::vector<std::string> SplitList(std::string_view text) {
  std::vector<std::string> items;
  for (const std::string& item : SplitText(text, ',')) {
    if (!Trim(item).empty()) items.emplace_back(Trim(item));
  }
  return items;
}

std::string JoinText(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    text.append(&part == parts.data() ? "" : separator).append(part);
  }
  return text;
}

bool IsUtf8(std::string_view text) {
  // Most text is ASCII, and for a short one the calls below cost more than a look at each byte.
  char all_bits = 0;
  for (const char byte : text) all_bits = static_cast<char>(all_bits | byte);
  if ((all_bits & 0x80) == 0) return true;
  arrow::util::InitializeUTF8();
  return arrow::util::ValidateUTF8(text);
}

size_t FirstCharacterBytes(std::string_view text) {
  utf8proc_int32_t code_point = 0;
  return std::max<int64_t>(utf8proc_iterate(AsBytes(text), std::ssize(text), &code_point), 0);
}

size_t CountCodePoints(std::string_view text) {
  // Each character has one byte that does not start with the bits 10.
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string_view FirstCodePoints(std::string_view text, size_t count) {
  if (text.size() <= count) return text;
  std::string_view rest = text;
  for (; count > 0 && !rest.empty(); --count) TakeCodePoint(rest);
  return text.substr(0, text.size() - rest.size());
}

std::u32string DecodeUtf8(std::string_view text) {
  std::u32string code_points;
  while (!text.empty()) code_points += TakeCodePoint(text);
  return code_points;
}

std::string EncodeUtf8(std::u32string_view code_points) {
  std::string text;
  for (const char32_t code_point : code_points) {
    std::array<uint8_t, 4> bytes = {};
    const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code_point), bytes.data());
    text += AsText(bytes.data(), size);
  }
  return text;
}

std::string Quote(std::string_view text) {
  constexpr size_t kShown = 80;
  const bool utf8 = IsUtf8(text);
  const std::string_view shown = utf8 ? FirstCodePoints(text, kShown) : text.substr(0, kShown);
  std::string quoted = "'";
  for (const char c : shown) {
    const auto byte = static_cast<uint8_t>(c);
    if (byte < 0x20 || byte == 0x7F || (byte > 0x7F && !utf8)) {
      quoted += Format("\\x{:02x}", byte);
    } else {
      quoted += c;
    }
  }
  return quoted + (shown.size() < text.size() ? "...'" : "'");
}

std::string QuoteKey(std::string_view key) {
  const size_t end = key.find_first_of(":,;= ");
  return Quote(end == std::string_view::npos ? key : Format("{}...", key.substr(0, end + 1)));
}

}  // namespace headrace
