// Calls to the plugin that this process has for sketches. Without one that works, they fail as
// unsupported, and say what to install.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "headrace/sketch_plugin.h"

namespace headrace {

/// Needs the plugin even if there are no sketches.
Status CheckSketches(SketchKind kind, std::span<const std::string_view> sketches);

Result<std::string> UniteSketches(SketchKind kind, std::span<const std::string_view> sketches);

}  // namespace headrace
