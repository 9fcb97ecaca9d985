#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ingest/input_reader.h"
#include "ingest/text/text_reader.h"
#include "ingest/workbook/sheet_text.h"

namespace headrace {

/// One pass over a sheet. `text` must outlive the reader. Columns that the sheet spells loosely get
/// the `known` names.
Result<std::unique_ptr<InputReader>> OpenSheet(const SheetText& text, TextReader::Settings settings,
                                               const std::vector<std::string>& known);

}  // namespace headrace
