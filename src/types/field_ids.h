#pragma once

#include <cstdint>

namespace headrace {

/// Collection children have no id in the schema. In data files theirs come from the nearest named
/// field and their depth below it: above a base for elements and values, and below it for keys.
struct IdScope {
  int32_t field_id;
  int32_t depth = 0;

  IdScope Deeper() const { return {field_id, depth + 1}; }
  int32_t ElementId() const {
    return static_cast<int32_t>(kBase + (int64_t{1024} * field_id) + depth);
  }
  int32_t KeyId() const { return static_cast<int32_t>(kBase - (int64_t{1024} * field_id) - depth); }

  static constexpr int32_t kBase = 536'870'911;
};

}  // namespace headrace
