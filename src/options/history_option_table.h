#pragma once

#include <span>

#include "options/option_table.h"

namespace headrace {

/// The rows of the option table for branches, tags, and the expiry of what is old.
std::span<const OptionSpec> HistoryOptionRows();

}  // namespace headrace
