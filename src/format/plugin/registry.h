#pragma once

#include "headrace/format_plugin.h"

namespace headrace {

/// Whether the format is one that only a plugin can write and read.
bool NeedsPlugin(std::string_view format);

/// The format's plugin, if there is one and it is available.
Result<std::shared_ptr<FormatPlugin>> FindPlugin(std::string_view format);

}  // namespace headrace
