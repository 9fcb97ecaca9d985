#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <arrow/type_fwd.h>

namespace headrace::cli {

/// A cell of a table's column that is not null: text as it is, bytes in hexadecimal, dates and
/// times in ISO 8601, and nested values and variants as JSON. Throws std::length_error for a
/// variant whose JSON is too large.
std::string CellText(const arrow::Array& column, int64_t row);

/// A cell as JSON. Decimals and non-finite floats are strings, so that no parser rounds them.
std::string CellJson(const arrow::Array& column, int64_t row);
std::string RowJson(const arrow::RecordBatch& batch, int64_t row);

/// "1 row", "1,200 rows".
std::string Count(int64_t count, std::string_view noun);
/// "3.4 MiB".
std::string SizeText(int64_t size_bytes);

}  // namespace headrace::cli
