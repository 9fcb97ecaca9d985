#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>
#include <headrace/error.h>

namespace headrace::cli {

/// Writes to standard output, and fails if that cannot take it.
Status Print(std::string_view text);

std::vector<std::string> OutputFormats();

/// Streams `rows` to standard output in one of those formats.
Status PrintRows(arrow::RecordBatchReader& rows, const std::string& format);

/// CSV with an apostrophe before each text that a spreadsheet would take for a formula.
Status PrintForSpreadsheet(arrow::RecordBatchReader& rows);

}  // namespace headrace::cli
