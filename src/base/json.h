#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace headrace {

using Json = nlohmann::ordered_json;

/// Parses `text` and returns `read(json)`. Bad syntax, and a member that `read` finds missing or of
/// the wrong type, become errors of that `kind`.
template <typename Read>
auto ReadJson(std::string_view text, ErrorKind kind, const Read& read) -> decltype(read(Json())) {
  try {
    return read(Json::parse(text));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    return Error(kind, "bad JSON: {}", message.substr(message.find(' ') + 1));
  }
}

inline std::string PrintJson(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

/// Paimon's readers take an explicit null for an absent member, but its writers must omit it.
template <typename T>
std::optional<T> GetOptional(const Json& object, const char* key) {
  const auto member = object.find(key);
  if (member == object.end() || member->is_null()) return std::nullopt;
  return member->get<T>();
}

template <typename T>
void PutOptional(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

}  // namespace headrace
