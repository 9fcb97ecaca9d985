#include "ingest/workbook/sheet_layout.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ingest/csv/csv_layout.h"

namespace headrace {
namespace {

// The columns that have a value in `first_row` or below. Margins and spacers are not among them.
std::vector<int32_t> UsedColumns(const SheetText& text, int64_t first_row) {
  std::vector<int32_t> columns;
  for (int32_t column = 1; column < std::ssize(text.last_rows); ++column) {
    if (text.last_rows[column] >= first_row) columns.push_back(column);
  }
  return columns;
}

// Given names are those of adjacent columns, some of which may be empty. They start at column A,
// unless they are exactly as many as the sheet's cells are wide.
std::vector<int32_t> NamedColumns(const std::vector<int32_t>& used, size_t count) {
  const bool fits = !used.empty() && std::cmp_equal(used.back() - used.front() + 1, count);
  std::vector<int32_t> columns(count);
  std::iota(columns.begin(), columns.end(), fits ? used.front() : 1);
  return columns;
}

const SheetCell* CellAt(const SheetRow& row, int32_t column) {
  const auto cell = std::ranges::lower_bound(row.cells, column, {}, &SheetCell::column);
  const bool is_there = cell != row.cells.end() && cell->column == column;
  return is_there && !TrimCell(cell->text).empty() ? &*cell : nullptr;
}

void AppendCsvCell(std::string_view text, std::string& csv) {
  if (text.find_first_of(",\"\r\n=") == std::string_view::npos && !text.starts_with(' ')) {
    csv += text;
    return;
  }
  csv += '"';
  for (const char c : text) csv.append(c == '"' ? 2 : 1, c);
  csv += '"';
}

// The first rows of a sheet, as a spreadsheet would save them.
struct HeadAsCsv {
  HeadAsCsv(const SheetText& sheet, const std::vector<int32_t>& columns) {
    int32_t previous_row = 0;
    for (const SheetText::HeadRow& head : sheet.head) {
      if (previous_row > 0 && head.row.number > previous_row + 1) text += '\n';
      previous_row = head.row.number;
      for (const int32_t column : columns) {
        if (column != columns.front()) text += ',';
        if (const SheetCell* cell = CellAt(head.row, column)) AppendCsvCell(cell->text, text);
      }
      text += '\n';
      rows_by_end[text.size()] = &head;
    }
  }

  std::string text;
  std::map<size_t, const SheetText::HeadRow*> rows_by_end;
};

Status CheckHeaderCells(const SheetRow& header) {
  for (const SheetCell& cell : header.cells) {
    const bool is_error = cell.kind == SheetCell::Kind::kError;
    if (!is_error && cell.kind != SheetCell::Kind::kUnreadable) continue;
    return Error(ErrorKind::kInvalidData, "in the header, cell {}{} {}", ColumnLetters(cell.column),
                 header.number, is_error ? "has the error " + Quote(cell.text) : cell.text);
  }
  return Status::OK();
}

// A merged name belongs to each of its rows, but a merged total would be counted several times.
Status CheckMergesAreSettled(const SheetText& text, const FileOptions& files, int32_t header_row) {
  if (files.merged_cells || !text.last_repeat || text.last_repeat->last_row <= header_row)
    return Status::OK();
  const MergedRange& range = *text.last_repeat;
  return Error(ErrorKind::kInvalidData, "the cells {0}{1}:{0}{2} are merged; {3}",
               ColumnLetters(range.first_column), range.first_row, range.last_row,
               range.first_row <= header_row
                   ? "`header_line` names the last row of a header that has several"
                   : "set `merged_cells` to 'repeat' to give each row their value, or to 'once' to "
                     "give it to the first");
}

Result<CsvLayout> DetectAsCsv(std::string_view csv, FileOptions files, const NameIndex& known,
                              bool renames_repeats) {
  files.separator = ',';
  files.quote = '"';
  files.backslash_escapes = false;
  if (files.header_line) files.header_line = 1;
  return CsvLayout::Detect(csv, /*is_whole=*/true, files, known, renames_repeats,
                           /*is_named_csv=*/true);
}

}  // namespace

Result<SheetLayout> SheetLayout::Detect(const SheetText& text, const FileOptions& files,
                                        const NameIndex& known, bool renames_repeats) {
  std::vector<int32_t> columns = UsedColumns(text, files.header_line.value_or(1));
  if (!files.names.empty()) columns = NamedColumns(columns, files.names.size());
  const HeadAsCsv head(text, columns);
  ARROW_ASSIGN_OR_RAISE(CsvLayout csv, DetectAsCsv(head.text, files, known, renames_repeats));

  SheetLayout layout;
  layout.warnings = std::move(csv.warnings);
  if (csv.has_index) layout.index_column = columns[0];
  const SheetRow* header = nullptr;
  if (csv.preamble_size > 0) {
    const SheetText::HeadRow& row = *head.rows_by_end.at(csv.preamble_size);
    header = &row.row;
    layout.header = row.line;
    layout.preamble_size = row.end_offset;
  }
  ARROW_RETURN_NOT_OK(CheckMergesAreSettled(text, files, header != nullptr ? header->number : 0));
  if (!files.names.empty() || header == nullptr) {
    layout.names = std::move(csv.names);
    layout.columns = std::move(columns);
    return layout;
  }

  ARROW_RETURN_NOT_OK(CheckHeaderCells(*header));
  for (size_t i = 0; i < csv.names.size(); ++i) {
    const int32_t column = columns[i + (csv.has_index ? 1 : 0)];
    if (text.last_rows[column] < header->number) continue;  // Only a title is in it.
    layout.columns.push_back(column);
    layout.names.push_back(CellAt(*header, column) != nullptr ? std::move(csv.names[i])
                                                              : Format("column_{}", column));
  }
  return layout;
}

}  // namespace headrace
