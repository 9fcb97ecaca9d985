#include "ingest/changes/change_event.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ingest/changes/schema_drift.h"

namespace headrace {
namespace {

std::vector<std::string> NamesOfSource(const std::vector<EventColumn>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const EventColumn& column : columns) names.push_back(column.name);
  return names;
}

}  // namespace

EventSchema::EventSchema(std::vector<EventColumn> listed, Spelling of_others)
    : columns(std::move(listed)), names(NamesOfSource(columns)), other{.spelling = of_others} {}

const EventColumn& EventSchema::Find(std::string_view name, size_t likely_position) const {
  if (likely_position < columns.size() && columns[likely_position].name == name)
    return columns[likely_position];
  const std::optional<size_t> position = columns.empty() ? std::nullopt : names.Find(name);
  return position ? columns[*position] : other;
}

std::string QualifiedName(std::initializer_list<Cell> parts) {
  std::string name;
  for (const Cell& part : parts) {
    if (part.kind() != Cell::Kind::kString || part.text().empty()) continue;
    if (!name.empty()) name += '.';
    name += part.text();
  }
  return name;
}

Status NoteStatement(std::string_view statement, ChangeEvent& event) {
  if (!MayChangeStoredRows(statement)) return Status::OK();
  std::string words = AsciiLower(statement);
  std::ranges::replace_if(words, [](char c) { return c >= '\t' && c <= '\r'; }, ' ');
  words.erase(
      std::ranges::unique(words, [](char a, char b) { return a == ' ' && b == ' '; }).begin(),
      words.end());
  for (const char* phrase : {" drop partition ", " truncate partition ", " exchange partition "}) {
    if (words.find(phrase) != std::string::npos) {
      return Error(ErrorKind::kInvalidData, "the statement {} removes rows that no event names",
                   Quote(statement));
    }
  }
  event.statement = statement;
  return Status::OK();
}

Status CheckSchemaSize(const Cell& schema) {
  if (schema.text().size() <= kMaxEventSchemaBytes) return Status::OK();
  return Error(ErrorKind::kInvalidData, "the event's schema is longer than {} MiB",
               kMaxEventSchemaBytes >> 20);
}

}  // namespace headrace
