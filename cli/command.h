#pragma once

#include <string>
#include <vector>

namespace headrace::cli {

/// Runs the `headrace` command, as the whole of a process, and returns its exit code.
int Run(std::vector<std::string> arguments);

}  // namespace headrace::cli
