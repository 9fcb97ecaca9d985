#pragma once

#include <span>

#include "options/option_table.h"

namespace headrace {

/// The rows of the option table that choose which state or which changes a read shows.
std::span<const OptionSpec> ReadOptionRows();

}  // namespace headrace
