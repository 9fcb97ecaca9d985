#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

namespace headrace::cli {

using Json = nlohmann::ordered_json;

/// One line of ASCII, which cannot drive a terminal.
inline std::string JsonLine(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

template <typename T>
Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace headrace::cli
