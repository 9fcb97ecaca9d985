#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "headrace/error.h"

namespace headrace {

/// A cell that is not empty. A formula is given as its result.
struct SheetCell {
  enum class Kind : uint8_t {
    kText,        ///< Also a date or time, in the form "2026-01-02 03:04:05.678" or a part of it.
    kNumber,      ///< As JSON writes it.
    kBoolean,     ///< "true" or "false".
    kError,       ///< As the spreadsheet shows it, such as "#DIV/0!".
    kUnreadable,  ///< The text says why, and completes "cell B2 ...".
  };

  int32_t column = 0;  ///< Column A is 1.
  Kind kind = Kind::kText;
  std::string text;  ///< UTF-8.
};

struct SheetRow {
  int32_t number = 0;            ///< The first row of a sheet is 1.
  std::vector<SheetCell> cells;  ///< From left to right.
};

/// Merged cells, whose value is that of the top left one.
struct MergedRange {
  int32_t first_row = 0;
  int32_t last_row = 0;
  int32_t first_column = 0;
};

/// One pass over a sheet.
class SheetCursor {
 public:
  virtual ~SheetCursor() = default;

  /// The next few rows that have cells, from top to bottom. There are none only at the end.
  virtual Result<std::vector<SheetRow>> NextRows() = 0;

  /// Is called after the last row. Ranges within one row may be left out.
  virtual Result<std::vector<MergedRange>> MergedRanges() = 0;
};

class Workbook {
 public:
  virtual ~Workbook() = default;

  /// The sheets that can have cells, hidden ones included.
  virtual Result<std::vector<std::string>> SheetNames() = 0;

  /// The workbook outlives the cursor.
  virtual Result<std::unique_ptr<SheetCursor>> ReadSheet(const std::string& name) = 0;
};

/// A reader of .xlsx files, which Headrace does not link. It gives the cells as they are stored,
/// and Headrace finds the header, the types and the bad rows. Any thread may call, and several at
/// once, but each workbook is used by one.
class WorkbookPlugin {
 public:
  virtual ~WorkbookPlugin() = default;

  /// Is called before a file is opened. An error says what to install.
  virtual Status CheckAvailable() { return Status::OK(); }

  /// `descriptor` is of a regular file that starts as a zip file does. It stays open while the
  /// workbook lives, and Headrace closes it. NotImplemented says that the file is of another
  /// format.
  virtual Result<std::unique_ptr<Workbook>> Open(int descriptor) = 0;
};

/// Lets this process load workbooks. It replaces an earlier plugin; null removes it.
void RegisterWorkbookPlugin(std::shared_ptr<WorkbookPlugin> plugin);

}  // namespace headrace
