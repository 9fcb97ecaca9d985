// East Asian keyboards type digits, signs and spaces as wide as their own characters.
#pragma once

#include <string>
#include <string_view>

namespace headrace {

/// `text` with the full-width forms of ASCII characters, and the ideographic space, as ASCII.
/// Unicode's NFKC would do more, and make 102 of 10².
std::string NarrowFullWidth(std::string_view text);

}  // namespace headrace
