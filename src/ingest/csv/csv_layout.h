#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "headrace/load.h"
#include "ingest/csv/csv_syntax.h"
#include "ingest/text/name_index.h"

namespace headrace {

inline constexpr std::string_view kDoubtfulQuotes =
    "quotes enclose lines that look like rows; give `quote` none if they are rows, or `quote` '\"' "
    "if they are one cell";

/// What the start of a CSV file tells of the rest.
struct CsvLayout {
  /// `head` is the start of the text. Header cells that `known` finds get those names.
  static Result<CsvLayout> Detect(std::string_view head, bool is_whole, const FileOptions& options,
                                  const NameIndex& known, bool renames_repeats, bool is_named_csv);

  CsvSyntax syntax;
  bool quotes_all = false;
  bool trusts_quotes = false;  ///< Quotes mark cells for certain, whatever they enclose.
  bool is_hive_text = false;   ///< It has no quotes and no header, and writes null as `\N`.
  /// A tab follows each cell, which keeps a spreadsheet from rounding it.
  bool has_tab_after_cells = false;
  std::string header;        ///< The header line, as it stands in the file.
  size_t preamble_size = 0;  ///< The bytes before the first row.
  bool has_index = false;    ///< The first cell numbers the rows, and is no column.
  std::vector<std::string> names;
  size_t spare_cells = 0;  ///< How many empty cells may follow the columns.
  std::vector<std::string> warnings;
};

}  // namespace headrace
