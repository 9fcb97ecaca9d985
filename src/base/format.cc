#include "base/format.h"

namespace headrace {

std::string FormatArgs(fmt::string_view format, fmt::format_args args) {
  return fmt::vformat(format, args);
}

}  // namespace headrace
