#include "ingest/changes/event_reader.h"

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ingest/json/json_scanner.h"
#include "ingest/source/decompression.h"
#include "ingest/source/text_decoding.h"

namespace headrace {
namespace {

bool IsStartOfEvent(std::string_view line) {
  if (line.starts_with('{')) return JsonScanner::SizeOfEnclosed(line) == std::string_view::npos;
  return line == "n" || line == "nu" || line == "nul";
}

}  // namespace

Result<EventReader> EventReader::Open(LocalFile& file, const FileOptions& files,
                                      InterruptCheck interrupt_check, bool is_followed) {
  ARROW_ASSIGN_OR_RAISE(
      auto bytes, Decompressed(std::make_unique<Lookahead>(file.Read(std::move(interrupt_check)))));
  ARROW_ASSIGN_OR_RAISE(auto text, DecodeText(std::move(bytes), files.encoding));
  return EventReader(std::move(text), is_followed);
}

EventReader::EventReader(std::unique_ptr<ByteSource> text, bool is_followed)
    : blocks_(std::move(text)), lines_(MakeJsonFormat("{}\n")), is_followed_(is_followed) {}

Result<std::optional<std::vector<ChangeEvent>>> EventReader::Next() {
  constexpr size_t kRunBytes = size_t{1} << 20;
  constexpr size_t kRunEvents = 8192;
  if (rest_.text.empty()) {
    if (blocks_.is_done()) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(rest_, blocks_.Next(*lines_, kRunBytes, is_followed_));
  }
  std::vector<ChangeEvent> events;
  for (size_t size = 0; !rest_.text.empty() && size < kRunBytes && events.size() < kRunEvents;) {
    std::string_view line = rest_.text.substr(0, rest_.text.find('\n'));
    const bool is_ended = line.size() < rest_.text.size();
    rest_.text.remove_prefix(line.size() + (is_ended ? 1 : 0));
    size += line.size();
    line = Trim(WithoutByteOrderMark(line));
    // The rest of such an event may yet come, so it is not set aside.
    if (!is_ended && IsStartOfEvent(line))
      return Error(ErrorKind::kInvalidData, "it ends within the event at line {}",
                   rest_.first_line);
    if (!line.empty()) events.push_back({line, rest_.first_line});
    ++rest_.first_line;
  }
  return events;
}

Result<EventParser> EventParser::Make(const FileOptions& files) {
  EventParser parser;
  parser.wanted_ = files.source_table;
  if (files.format == "debezium-json") {
    ARROW_ASSIGN_OR_RAISE(parser.format_, MakeDebeziumFormat(files.source_types));
  } else if (files.source_types.empty()) {
    parser.format_ = MakeCanalFormat();
  } else {
    return Error(ErrorKind::kInvalidArgument, "`source_types` can be given only for debezium-json");
  }
  return parser;
}

Status EventParser::Parse(ChangeEvent& event) {
  if (event.text == "null" || event.text == "NULL") return Status::OK();
  event.fault = event.text == "{" ? Error(ErrorKind::kInvalidData, "each event must be on one line")
                                  : format_->Parse(event);
  const std::string& table = event.source_table;
  const bool changes_rows = event.kind != ChangeEvent::Kind::kNone;
  if (table.empty()) {
    if (wanted_ && changes_rows && event.is_sound())
      event.fault = Error(ErrorKind::kInvalidData, "it names no table to match `source_table`");
  } else if (wanted_ && table != *wanted_ && !table.ends_with('.' + *wanted_)) {
    if (changes_rows && other_table_.empty()) other_table_ = table;
    event = {event.text, event.line};
  } else if (table_.empty()) {
    if (changes_rows) table_ = table;
  } else if (table != table_) {
    // Their keys may be the same, and a truncation of one would take the rows of both.
    if (changes_rows) {
      return Error(ErrorKind::kInvalidData,
                   "there are events of the tables {} and {}; `source_table` chooses one",
                   Quote(table_), Quote(table));
    }
    event.statement.clear();
  }
  return Status::OK();
}

std::optional<std::string> EventParser::OnlyOtherTable() const {
  if (!table_.empty() || other_table_.empty()) return std::nullopt;
  return other_table_;
}

}  // namespace headrace
