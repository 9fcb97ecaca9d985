// A sheet is copied to a temporary file of text, which is then read as CSV and JSON are. Line n is
// row n of the sheet: empty, or a JSON object with a key for each cell.
//
//   {"A":7,"B":"007","D":true,"E":{"error":"#REF!"},"F":{"unreadable":"is a formula that ..."}}
//
// So a plugin, which is slow, reads the sheet once for both passes of a load. Rejects show this
// text.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/load.h"
#include "headrace/workbook_plugin.h"
#include "ingest/source/byte_source.h"

namespace headrace {

/// "A" for column 1.
std::string ColumnLetters(int32_t column);
int32_t ColumnOfLetters(std::string_view letters);

struct SheetText {
  struct HeadRow {
    SheetRow row;
    std::string line;
    size_t end_offset;  ///< Where the next line starts.
  };

  /// `file_bytes` is the size of the workbook, which limits that of the text.
  static Result<SheetText> Copy(Workbook& workbook, int64_t file_bytes, const std::string& sheet,
                                const FileOptions& files, const InterruptCheck& interrupt_check);

  std::shared_ptr<LocalFile> lines;
  /// The first rows that have cells, from `header_line` on if that is given.
  std::vector<HeadRow> head;
  /// For each column by its number, the last row in which it has more than spaces, or 0.
  std::vector<int32_t> last_rows;
  /// Of the merged ranges whose value was repeated in a lower row, the one that did so last, cut
  /// off at that row.
  std::optional<MergedRange> last_repeat;
};

}  // namespace headrace
