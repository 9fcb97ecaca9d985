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
  // The library copies and prints values by recursion, which deep nesting would overflow.
  constexpr int kMaxDepth = 512;
  bool is_too_deep = false;
  const auto keep = [&](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    is_too_deep |= depth > kMaxDepth;
    return !is_too_deep;
  };
  try {
    const Json json = Json::parse(text, keep);
    if (is_too_deep) return Error(kind, "bad JSON: it nests more than {} deep", kMaxDepth);
    return read(json);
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
std::optional<T> GetOptional(const Json& object, const std::string& key) {
  const auto member = object.find(key);
  if (member == object.end() || member->is_null()) return std::nullopt;
  return member->get<T>();
}

template <typename T>
void PutOptional(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

}  // namespace headrace
