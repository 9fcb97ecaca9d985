#pragma once

#include <headrace/table.h>

namespace headrace::cli {

/// Sends the library's warnings to standard error and, if `is_verbose`, what else it logs.
void LogToStandardError(bool is_verbose);

/// Warns of each option of `changed` that looks misspelt, unless `original` has it too.
void WarnOfNewOptions(const Table& original, const Table& changed);

}  // namespace headrace::cli
