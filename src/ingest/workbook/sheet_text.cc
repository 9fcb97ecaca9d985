#include "ingest/workbook/sheet_text.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ingest/json/json_scanner.h"
#include "ingest/limits.h"
#include "ingest/text/cell.h"
#include "ingest/workbook/open_workbook.h"

namespace headrace {
namespace {

// The size of a sheet in the .xlsx format.
constexpr int32_t kMaxSheetRows = 1 << 20;
constexpr int32_t kMaxSheetColumns = 1 << 14;

// As much as the layout of CSV is told from.
constexpr size_t kMaxHeadRows = 200;
constexpr size_t kMaxHeadBytes = size_t{1} << 20;

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    if (static_cast<uint8_t>(c) < ' ') {
      out += c == '\n' ? "\\n" : Format("\\u{:04x}", int{c});
      continue;
    }
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  out += '"';
}

std::string LineOf(const SheetRow& row) {
  using Kind = SheetCell::Kind;
  std::string line = "{";
  for (const SheetCell& cell : row.cells) {
    line.append(line.size() > 1 ? ",\"" : "\"").append(ColumnLetters(cell.column)).append("\":");
    if (cell.kind == Kind::kNumber || cell.kind == Kind::kBoolean) {
      line += cell.text;
    } else if (cell.kind == Kind::kText) {
      AppendJsonString(cell.text, line);
    } else {
      line += cell.kind == Kind::kError ? R"({"error":)" : R"({"unreadable":)";
      AppendJsonString(cell.text, line);
      line += '}';
    }
  }
  return line += '}';
}

bool IsWellFormed(const SheetCell& cell) {
  if (cell.kind == SheetCell::Kind::kBoolean) return cell.text == "true" || cell.text == "false";
  if (cell.kind != SheetCell::Kind::kNumber) return IsUtf8(cell.text);
  Unescaped unescaped;
  const std::optional<Cell> number = JsonScanner::Parse(cell.text, unescaped);
  return number && number->kind() == Cell::Kind::kNumber && number->text() == cell.text;
}

Status CheckSheetRow(const SheetRow& row, int32_t previous_row) {
  if (row.number <= previous_row || row.number > kMaxSheetRows)
    return Error(ErrorKind::kInvalidData, "row {} is out of order or range", row.number);
  int32_t previous_column = 0;
  for (const SheetCell& cell : row.cells) {
    if (cell.column <= std::exchange(previous_column, cell.column) ||
        cell.column > kMaxSheetColumns)
      return Error(ErrorKind::kInvalidData, "row {} has a cell out of order or range", row.number);
    if (!IsWellFormed(cell))
      return Error(ErrorKind::kInvalidData, "row {} has the malformed cell {}", row.number,
                   Quote(cell.text));
  }
  return Status::OK();
}

// Gives the value of merged cells to the lower rows of their range that have other cells.
class MergeRepeater {
 public:
  explicit MergeRepeater(std::vector<MergedRange> ranges) : waiting_(std::move(ranges)) {
    std::ranges::sort(waiting_, std::greater(), &MergedRange::first_row);
  }

  // Takes the rows from top to bottom.
  void Fill(SheetRow& row) {
    std::erase_if(open_, [&](const auto& one) { return one.second.range.last_row < row.number; });
    std::vector<SheetCell> repeats;
    for (const auto& [column, merge] : open_) {
      if (Find(row, column) != nullptr) continue;
      repeats.push_back(merge.cell);
      last_repeat_ = {merge.range.first_row, row.number, column};
    }
    for (; !waiting_.empty() && waiting_.back().first_row <= row.number; waiting_.pop_back()) {
      const MergedRange& range = waiting_.back();
      const SheetCell* cell = Find(row, range.first_column);
      if (cell != nullptr && range.first_row == row.number) open_[cell->column] = {range, *cell};
    }
    if (repeats.empty()) return;
    std::ranges::move(repeats, std::back_inserter(row.cells));
    std::ranges::sort(row.cells, {}, &SheetCell::column);
  }

  const std::optional<MergedRange>& last_repeat() const { return last_repeat_; }

 private:
  struct Merge {
    MergedRange range;
    SheetCell cell;
  };

  static const SheetCell* Find(const SheetRow& row, int32_t column) {
    const auto cell = std::ranges::lower_bound(row.cells, column, {}, &SheetCell::column);
    return cell != row.cells.end() && cell->column == column ? &*cell : nullptr;
  }

  std::vector<MergedRange> waiting_;  // The next to start is the last.
  std::map<int32_t, Merge> open_;     // By column.
  std::optional<MergedRange> last_repeat_;
};

// Turns the rows of a cursor into lines, and notes what SheetText says of them.
class SheetLines final : public ByteSource {
 public:
  struct Settings {
    int64_t first_head_row;
    int64_t max_bytes;
    InterruptCheck interrupt_check;
  };

  SheetLines(SheetCursor& cursor, std::vector<MergedRange> repeats, Settings settings)
      : cursor_(&cursor), repeater_(std::move(repeats)), settings_(std::move(settings)) {
    text_.last_rows.resize(kMaxSheetColumns + 1);
  }

  Result<SheetText> Spool() {
    ARROW_ASSIGN_OR_RAISE(text_.lines, LocalFile::Spool(*this));
    text_.last_repeat = repeater_.last_repeat();
    return std::move(text_);
  }

  Result<bool> ReadInto(ByteVector& bytes) override {
    constexpr size_t kPieceBytes = size_t{1} << 20;
    ARROW_RETURN_NOT_OK(Poll(settings_.interrupt_check));
    if (next_ == rows_.size()) {
      ARROW_ASSIGN_OR_RAISE(rows_, BlameWorkbook(cursor_->NextRows()));
      next_ = 0;
    }
    const size_t end = bytes.size() + kPieceBytes;
    while (next_ < rows_.size() && bytes.size() < end)
      ARROW_RETURN_NOT_OK(Append(std::move(rows_[next_++]), bytes));
    return !rows_.empty();
  }

 private:
  Status Append(SheetRow row, ByteVector& bytes) {
    ARROW_RETURN_NOT_OK(CheckSheetRow(row, row_number_));
    repeater_.Fill(row);
    std::string line = LineOf(row);
    const size_t blank_count = row.number - std::exchange(row_number_, row.number) - 1;
    size_bytes_ += blank_count + line.size() + 1;
    if (std::cmp_greater(size_bytes_, settings_.max_bytes)) {
      return Error(ErrorKind::kUnsupported,
                   "its text is more than {} times as large as its file; save it as CSV",
                   kMaxSheetGrowth);
    }
    bytes.Fill(blank_count, '\n');
    bytes.Append(AsBytes(line), line.size());
    bytes.Push('\n');

    for (const SheetCell& cell : row.cells) {
      if (!TrimCell(cell.text).empty()) text_.last_rows[cell.column] = row.number;
    }
    if (row.number >= settings_.first_head_row && text_.head.size() < kMaxHeadRows &&
        head_bytes_ < kMaxHeadBytes) {
      head_bytes_ += line.size();
      text_.head.push_back({std::move(row), std::move(line), size_bytes_});
    }
    return Status::OK();
  }

  SheetCursor* cursor_;
  MergeRepeater repeater_;
  Settings settings_;
  SheetText text_;
  std::vector<SheetRow> rows_;
  size_t next_ = 0;         // The first of `rows_` that has no line yet.
  int32_t row_number_ = 0;  // Of the last line.
  size_t size_bytes_ = 0;
  size_t head_bytes_ = 0;
};

}  // namespace

std::string ColumnLetters(int32_t column) {
  std::string letters;
  for (; column > 0; column = (column - 1) / 26)
    letters.insert(letters.begin(), static_cast<char>('A' + ((column - 1) % 26)));
  return letters;
}

int32_t ColumnOfLetters(std::string_view letters) {
  int32_t column = 0;
  for (const char letter : letters) column = (column * 26) + (letter - 'A' + 1);
  return column;
}

// A file lists its merged cells after its rows, so a sheet with some to repeat is read twice.
Result<SheetText> SheetText::Copy(Workbook& workbook, int64_t file_bytes, const std::string& sheet,
                                  const FileOptions& files, const InterruptCheck& interrupt_check) {
  const int64_t header_row = files.header_line.value_or(0);
  const SheetLines::Settings settings = {
      header_row, std::max(kMaxSheetGrowth * file_bytes, kAlwaysAllowedSheetBytes),
      interrupt_check};
  ARROW_ASSIGN_OR_RAISE(auto cursor, BlameWorkbook(workbook.ReadSheet(sheet)));
  ARROW_ASSIGN_OR_RAISE(SheetText text, SheetLines(*cursor, {}, settings).Spool());
  ARROW_ASSIGN_OR_RAISE(auto ranges, BlameWorkbook(cursor->MergedRanges()));
  std::erase_if(ranges, [&](const MergedRange& range) {
    return range.last_row <= range.first_row ||
           (files.merged_cells == MergedCells::kOnce && range.last_row > header_row);
  });
  if (ranges.empty()) return text;

  text = {};
  ARROW_ASSIGN_OR_RAISE(cursor, BlameWorkbook(workbook.ReadSheet(sheet)));
  return SheetLines(*cursor, std::move(ranges), settings).Spool();
}

}  // namespace headrace
