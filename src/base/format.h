#pragma once

#include <string>

#include <fmt/format.h>

namespace headrace {

std::string FormatArgs(fmt::string_view format, fmt::format_args args);

/// fmt::format, compiled once instead of in every file that uses it. We take fmt as headers alone,
/// so that a wheel needs no library of it, and that would double the time of a build.
template <typename... Args>
std::string Format(fmt::format_string<Args...> format, Args&&... args) {
  return FormatArgs(format, fmt::make_format_args(args...));
}

}  // namespace headrace
