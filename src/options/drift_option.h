#pragma once

#include <string_view>

#include "headrace/options.h"

namespace headrace {

inline constexpr std::string_view kAllowDriftOption = "headrace.allow-schema-drift";

/// Reads that option from those that a caller gives, since a load needs it before it has a table.
bool AllowsSchemaDrift(const Options& options);

}  // namespace headrace
