#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ingest/text/name_index.h"
#include "ingest/workbook/sheet_text.h"

namespace headrace {

/// Where the table lies on a sheet. Titles, the header and an index are found by the rules of CSV.
struct SheetLayout {
  /// Header cells that `known` finds get those names.
  static Result<SheetLayout> Detect(const SheetText& text, const FileOptions& files,
                                    const NameIndex& known, bool renames_repeats);

  std::vector<std::string> names;
  std::vector<int32_t> columns;  ///< For each name, the number of its column on the sheet.
  int32_t index_column = 0;      ///< The column that only numbers the rows, or 0.
  std::string header;            ///< The line of the header, if there is one.
  size_t preamble_size = 0;      ///< The bytes of the text before the first row.
  std::vector<std::string> warnings;
};

}  // namespace headrace
