#pragma once

#include <absl/strings/escaping.h>

#include <string>
#include <string_view>

namespace headrace {

/// The usual spelling of a UUID, from its 16 bytes.
inline std::string UuidText(std::string_view big_endian_bytes) {
  std::string text = absl::BytesToHexString({big_endian_bytes.data(), big_endian_bytes.size()});
  for (const size_t place : {20, 16, 12, 8}) text.insert(place, 1, '-');
  return text;
}

}  // namespace headrace
