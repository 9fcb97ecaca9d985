#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "ingest/column_parser.h"
#include "ingest/json_scanner.h"
#include "ingest/text_decoding.h"
#include "ingest/text_format.h"

namespace headrace {
namespace {

constexpr size_t kNone = std::string_view::npos;

// Lines let a reader find its feet after a bad record, so they are used where the file allows.
class JsonFormat final : public TextFormat {
 public:
  explicit JsonFormat(std::string_view head) {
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
    for (std::string_view rest = text; !TakeRecord(rest).empty() && !rest.empty();)
      size = text.size() - rest.size();
    return size;
  }

  Status CheckTail(std::string_view tail) const override {
    if (!is_array_ || Trim(tail).ends_with(']')) return Status::OK();
    return Error(ErrorKind::kInvalidData, "the JSON array is never closed");
  }

  Status Survey(std::string_view text, const Notation& notation, Shape& row) const override {
    while (!text.empty()) {
      const std::string_view record = TakeRecord(text);
      if (record.starts_with('{'))
        ARROW_RETURN_NOT_OK(row.Add({Cell::Kind::kObject, record}, notation));
    }
    return Status::OK();
  }

  CellTable Split(std::string_view text, const NameIndex& table) const override {
    CellTable rows;
    Cells objects;
    while (!text.empty()) {
      const std::string_view record = TakeRecord(text);
      if (record.empty()) continue;
      const bool is_object = record.starts_with('{');
      if (!is_object) rows.faults[objects.size()] = Quote(record) + " is not a JSON object";
      objects.Push(is_object ? Cell(Cell::Kind::kObject, record) : Cell());
      rows.records.push_back(record);
    }
    rows.columns = SplitObjects(objects.span(), table, "the table; --add-columns adds it",
                                rows.unescaped, rows.faults);
    return rows;
  }

 private:
  // Empty only at the end. One that does not end takes all that is left.
  std::string_view TakeRecord(std::string_view& text) const {
    const auto is_between = [&](char c) {
      return c == ',' || c == ' ' || (c >= '\t' && c <= '\r') ||
             (is_array_ && (c == '[' || c == ']'));
    };
    text.remove_prefix(std::ranges::find_if_not(text, is_between) - text.begin());
    text = WithoutByteOrderMark(text);
    const std::string_view reach = is_by_line_ || !text.starts_with('{') ? FirstLine(text) : text;
    const size_t size =
        reach.starts_with('{') ? JsonScanner::SizeOfEnclosed(reach) : SizeOfStray(reach);
    const std::string_view record = reach.substr(0, size);
    text.remove_prefix(record.size());
    return record;
  }

  size_t SizeOfStray(std::string_view line) const {
    if (is_by_line_) return kNone;
    return line.starts_with('"') ? JsonScanner::SizeOfEnclosed(line) : line.find_first_of(",]", 1);
  }

  bool is_array_;
  bool is_by_line_;
};

}  // namespace

std::unique_ptr<TextFormat> MakeJsonFormat(std::string_view head) {
  return std::make_unique<JsonFormat>(head);
}

}  // namespace headrace
