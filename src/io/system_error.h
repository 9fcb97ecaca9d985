#pragma once

#include <cerrno>
#include <string_view>
#include <system_error>

#include "base/error.h"

namespace headrace {

/// "cannot `action` `path`: No space left on device".
inline Status SystemError(std::string_view action, std::string_view path, std::error_code code) {
  return Error(ErrorKind::kStorage, "cannot {} {}: {}", action, path, code.message());
}

inline Status SystemError(std::string_view action, std::string_view path, int number = errno) {
  return SystemError(action, path, std::error_code(number, std::generic_category()));
}

}  // namespace headrace
