#pragma once

namespace headrace::cli {

/// Sends the library's warnings to standard error and, if `is_verbose`, what else it logs.
void LogToStandardError(bool is_verbose);

}  // namespace headrace::cli
