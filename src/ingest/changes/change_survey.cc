#include "ingest/changes/change_survey.h"

#include <utility>

#include <arrow/type.h>

#include "base/error.h"
#include "base/text.h"
#include "ingest/changes/json_parts.h"
#include "ingest/late_columns.h"
#include "ingest/new_columns.h"
#include "types/arrow_mapping.h"
#include "types/fields.h"

namespace headrace {
namespace {

// Without a schema, what is a string or a decimal of its own scale.
bool IsKeptAsText(const Cell& cell) {
  if (cell.kind() != Cell::Kind::kObject) return cell.kind() == Cell::Kind::kString;
  Unescaped unescaped;
  const auto members = MembersOf(cell, unescaped, "scale", "value");
  return members.ok() && !IsNull((*members)[0]) && !IsNull((*members)[1]);
}

}  // namespace

ChangeSurvey::ChangeSurvey(const std::vector<DataField>& existing, const LoadOptions& options)
    : options_(&options), existing_(NamesOf(existing)), survey_(existing, options) {}

Status ChangeSurvey::Add(std::span<const ChangeEvent> events) {
  Shape shape;
  for (const ChangeEvent& event : events) {
    if (!event.is_sound() || event.rows.empty()) continue;
    survey_.NoteRows();
    if (primary_keys_.empty()) primary_keys_ = event.schema->primary_keys;
    for (const RowChange& row : event.rows) {
      // A table that exists needs no more of a deleted row than its key.
      if (IsNull(row.after) && !existing_.names().empty()) continue;
      ARROW_RETURN_NOT_OK(AddRow(IsNull(row.after) ? row.before : row.after, *event.schema, shape));
    }
  }
  ARROW_RETURN_NOT_OK(shape.Settle(notation_));
  ARROW_RETURN_NOT_OK(survey_.AddText(std::move(shape)));
  survey_.AddStored(arrow::Schema(std::exchange(stated_, {})));
  return Status::OK();
}

// JSON that is not valid is left for the parser to report.
Status ChangeSurvey::AddRow(const Cell& row, const EventSchema& schema, Shape& shape) {
  static const DataType kText = *DataType::Parse("STRING");
  Unescaped unescaped;
  Status status;
  size_t position = 0;
  JsonScanner(row.text(), unescaped).ForEachMember([&](std::string_view name, const Cell& cell) {
    const size_t likely = position++;
    const std::vector<std::string>& known = existing_.names();
    if ((likely < known.size() && known[likely] == name) || existing_.Find(name)) return true;
    const EventColumn& source = schema.Find(name, likely);
    Shape& column = shape.FieldNamed(name);
    has_new_columns_ |= source.type || !IsNull(cell);
    if (source.spelling == Spelling::kUnstated && !IsNull(cell) && !in_doubt_.contains(name))
      in_doubt_.emplace(name);
    if (source.type || IsKeptAsText(cell)) {
      const DataType& type = source.type ? *source.type : kText;
      if (const auto last = last_types_.find(name);
          last == last_types_.end() || last->second != type) {
        last_types_.insert_or_assign(std::string(name), type);
        stated_.push_back(arrow::field(std::string(name), ToArrowType(type)));
      }
    } else if (survey_.GivenType(std::string(name)) == nullptr) {
      status = column.Add(cell, notation_);
    }
    if (shape.fields().size() > kMaxInputColumns) status = TooManyColumns();
    return status.ok();
  });
  return status;
}

Result<std::shared_ptr<arrow::Schema>> ChangeSurvey::Finish(bool more_may_come) {
  std::erase_if(in_doubt_, [&](const auto& name) { return survey_.GivenType(name) != nullptr; });
  if (!in_doubt_.empty()) {
    Warn(*options_,
         Format("the events have no schema, so these columns get their values as JSON has them, "
                "even if those are encoded dates, times, decimals or bytes: {}; `source_types` "
                "says what they are",
                JoinText({in_doubt_.begin(), in_doubt_.end()}, ", ")));
  }
  return more_may_come ? ColumnsSoFar(survey_, *options_) : survey_.Finish();
}

}  // namespace headrace
