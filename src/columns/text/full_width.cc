#include "columns/text/full_width.h"

#include <cstdint>

namespace headrace {

std::string NarrowFullWidth(std::string_view text) {
  constexpr std::string_view kWideSpace = "\u3000";
  constexpr std::string_view kFirstWide = "\uFF01";  // The forms are in the order of ASCII.
  constexpr std::string_view kLastWide = "\uFF5E";
  if (text.find_first_of("\xE3\xEF") == std::string_view::npos) return std::string(text);
  std::string narrow;
  while (!text.empty()) {
    const std::string_view next = text.substr(0, 3);
    const bool is_wide = next.size() == 3 && next >= kFirstWide && next <= kLastWide;
    if (is_wide) {
      const unsigned low_byte =
          ((static_cast<uint8_t>(next[1]) & 3U) << 6) | (static_cast<uint8_t>(next[2]) & 0x3FU);
      narrow += static_cast<char>(' ' + low_byte);
    } else {
      narrow += next == kWideSpace ? ' ' : text[0];
    }
    text.remove_prefix(is_wide || next == kWideSpace ? 3 : 1);
  }
  return narrow;
}

}  // namespace headrace
