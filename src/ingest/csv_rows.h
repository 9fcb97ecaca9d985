#pragma once

#include <memory>
#include <vector>

#include "ingest/input_file.h"

namespace headrace {

/// Parses each column of a CSV file as the table's column of that name. An empty cell is null,
/// except that a quoted one is an empty string.
Result<std::shared_ptr<InputRows>> OpenCsvRows(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                               const std::vector<DataField>& table,
                                               int64_t first_row_number = 1);

}  // namespace headrace
