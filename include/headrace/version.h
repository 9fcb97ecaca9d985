#pragma once

#include <string_view>

namespace headrace {

/// The library's version, as "major.minor.patch".
std::string_view Version();

}  // namespace headrace
