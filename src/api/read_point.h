#pragma once

#include <optional>
#include <variant>

#include "headrace/read.h"
#include "options/scan_options.h"

namespace headrace {

/// No point stands for the latest version.
inline TableVersion VersionOf(const std::optional<ReadPoint>& point) {
  if (!point) return {};
  return std::visit([](const auto& given) { return TableVersion(given); }, *point);
}

}  // namespace headrace
