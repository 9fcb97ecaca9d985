#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ingest/json/json_scanner.h"
#include "ingest/json/object_splitter.h"
#include "ingest/source/text_decoding.h"
#include "ingest/text/byte_window.h"
#include "ingest/text/text_format.h"

namespace headrace {
namespace {

constexpr size_t kNone = std::string_view::npos;

size_t SizeOfLine(std::string_view text) {
  for (size_t i = 0; i < text.size(); i += ByteWindow::kSize) {
    if (const uint64_t ends = ByteWindow(text.substr(i)).Find('\n', '\r'); ends != 0)
      return i + std::countr_zero(ends);
  }
  return text.size();
}

class RecordCursor {
 public:
  RecordCursor(std::string_view text, bool is_array, bool is_by_line)
      : rest_(text), is_array_(is_array), is_by_line_(is_by_line) {}

  bool at_end() const { return rest_.empty(); }
  size_t rest_size() const { return rest_.size(); }

  // The next record. It is empty only at the end. A record that does not end takes all the text
  // that is left.
  std::string_view Take() {
    SkipToRecord();
    const bool is_object = rest_.starts_with('{');
    const std::string_view reach = is_by_line_ || !is_object ? RestOfLine() : rest_;
    // Whole windows are searched faster, and what lies beyond the reach is cut off again.
    const std::string_view padded = rest_.substr(0, reach.size() + ByteWindow::kSize);
    const std::string_view record =
        reach.substr(0, is_object ? JsonScanner::SizeOfEnclosed(padded) : SizeOfStray(reach));
    rest_.remove_prefix(record.size());
    return record;
  }

 private:
  // Files that were joined may each have a byte order mark.
  void SkipToRecord() {
    const auto is_between = [&](char c) {
      return c == ',' || c == ' ' || (c >= '\t' && c <= '\r') ||
             (is_array_ && (c == '[' || c == ']'));
    };
    do {
      rest_ = WithoutByteOrderMark(rest_);
      rest_.remove_prefix(std::ranges::find_if_not(rest_, is_between) - rest_.begin());
    } while (rest_.starts_with(kUtf8Mark));
  }

  // A line may hold any number of records, so its end is looked for only once.
  std::string_view RestOfLine() {
    if (rest_.size() <= size_after_line_) size_after_line_ = rest_.size() - SizeOfLine(rest_);
    return rest_.substr(0, rest_.size() - size_after_line_);
  }

  size_t SizeOfStray(std::string_view line) const {
    if (is_by_line_) return kNone;
    return line.starts_with('"') ? JsonScanner::SizeOfEnclosed(line) : line.find_first_of(",]", 1);
  }

  std::string_view rest_;
  bool is_array_;
  bool is_by_line_;
  size_t size_after_line_ = kNone;
};

// A reader can resume at the next line after a bad record, so lines are used where the file allows.
class JsonFormat final : public TextFormat {
 public:
  JsonFormat(std::string_view head, std::optional<std::string> record_column)
      : record_column_(std::move(record_column)) {
    head = Trim(head);
    is_array_ = head.starts_with('[');
    const std::string_view first_line = Trim(FirstLine(head));
    const bool goes_on =
        first_line.ends_with('[') || first_line.ends_with(',') || first_line.ends_with(':');
    is_by_line_ = !is_array_ && (JsonScanner::SizeOfEnclosed(first_line) != kNone ||
                                 (!goes_on && Trim(AfterFirstLine(head)).starts_with('{')));
  }

  size_t preamble_size() const override { return 0; }
  std::vector<std::string> names() const override { return {}; }

  size_t SizeOfRecords(std::string_view text) const override {
    if (is_by_line_)
      return text.substr(0, text.size() - (text.ends_with('\r') ? 1 : 0)).find_last_of("\r\n") + 1;
    size_t size = 0;
    for (RecordCursor records = RecordsOf(text); !records.Take().empty() && !records.at_end();)
      size = text.size() - records.rest_size();
    return size;
  }

  Status CheckTail(std::string_view tail) const override {
    if (!is_array_ || Trim(tail).ends_with(']')) return Status::OK();
    return Error(ErrorKind::kInvalidData, "the JSON array is never closed");
  }

  Status Survey(std::string_view text, const Notation& notation, Shape& row) const override {
    if (record_column_) return Status::OK();  // Its keys make no columns.
    for (RecordCursor records = RecordsOf(text); !records.at_end();) {
      const std::string_view record = records.Take();
      if (record.starts_with('{'))
        ARROW_RETURN_NOT_OK(row.Add({Cell::Kind::kObject, record}, notation));
    }
    return Status::OK();
  }

  CellTable Split(std::string_view text, const NameIndex& table, size_t max_rows) const override {
    CellTable rows;
    Cells objects;
    RecordCursor records = RecordsOf(text);
    while (!records.at_end() && rows.has_room(max_rows)) {
      const std::string_view record = records.Take();
      if (record.empty()) continue;
      if (!record.starts_with('{')) {
        rows.AddBadRecord(record, Quote(record) + " is not a JSON object", /*fails_load=*/false);
      } else if (records.at_end() && SpansLines(Trim(record)) &&
                 JsonScanner::SizeOfEnclosed(record) == kNone) {
        rows.AddBadRecord(record, "a quote or bracket is never closed", /*fails_load=*/true);
      } else {
        objects.Push({Cell::Kind::kObject, record});
        rows.records.push_back(record);
      }
    }
    rows.size_bytes = text.size() - records.rest_size();
    ObjectSplitter splitter(table, "the table; `add_columns` adds it", rows.unescaped, rows.faults);
    rows.columns =
        splitter.Split(objects.span(), record_column_ ? table.Find(*record_column_) : std::nullopt);
    rows.keys = splitter.keys();
    return rows;
  }

  Status SurveyCells(std::string_view text, const CellTable& cells, const NameIndex& table,
                     const Notation& notation, Shape& row) const override {
    const auto is_exact = [&](std::string_view key) { return table.FindExactly(key).has_value(); };
    // A survey keeps spellings apart, and looks at the members that follow a fault.
    if (record_column_ || !cells.faults.empty() || !std::ranges::all_of(cells.keys, is_exact))
      return Survey(text, notation, row);
    for (const std::string_view key : cells.keys) {
      const std::span<const Cell> column = cells.columns[*table.Find(key)].span();
      const bool is_variant = notation.variant_columns.contains(key);
      ARROW_RETURN_NOT_OK(
          row.AddColumn(key, column.first(is_variant ? 0 : column.size()), notation));
    }
    return Status::OK();
  }

 private:
  RecordCursor RecordsOf(std::string_view text) const { return {text, is_array_, is_by_line_}; }

  std::optional<std::string> record_column_;
  bool is_array_;
  bool is_by_line_;
};

}  // namespace

std::unique_ptr<TextFormat> MakeJsonFormat(std::string_view head,
                                           std::optional<std::string> record_column) {
  return std::make_unique<JsonFormat>(head, std::move(record_column));
}

}  // namespace headrace
