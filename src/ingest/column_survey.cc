#include "ingest/column_survey.h"

#include <algorithm>
#include <span>
#include <utility>

#include <arrow/type.h>

#include "base/error.h"
#include "base/text.h"
#include "table/new_columns.h"
#include "types/arrow_mapping.h"

namespace headrace {

ColumnSurvey::ColumnSurvey(const std::vector<DataField>& existing, const LoadOptions& options)
    : options_(&options), given_(options.column_types), existing_count_(existing.size()) {
  for (const std::string& name : options.blob_columns)
    given_.emplace(name, *DataType::Parse("STRING"));
  for (const DataField& field : existing) {
    given_.emplace(field.name, field.type);
    ColumnNamed(field.name);
  }
}

const DataType* ColumnSurvey::GivenType(const std::string& name) const {
  const auto given = given_.find(name);
  return given == given_.end() ? nullptr : &given->second;
}

ColumnSurvey::Column& ColumnSurvey::ColumnNamed(const std::string& name) {
  const auto [entry, is_new] = columns_.try_emplace(name);
  if (is_new) names_.push_back(name);
  return entry->second;
}

Status ColumnSurvey::AddText(Shape row) {
  for (const Shape::Field& field : row.fields()) ColumnNamed(field.name);
  return text_.AddFields(std::move(row));
}

// Where two files' types have nothing in common, the first stands, and values decide if they fit.
void ColumnSurvey::AddStored(const arrow::Schema& schema) {
  for (const auto& field : schema.fields()) {
    Column& column = ColumnNamed(field->name());
    ++column.stored_count;
    column.stored = column.stored
                        ? column.stored->MergeWith(field, arrow::Field::MergeOptions::Permissive())
                              .ValueOr(column.stored)
                        : field;
  }
}

Result<std::shared_ptr<arrow::Schema>> ColumnSurvey::Finish() {
  arrow::FieldVector fields;
  bool has_types = existing_count_ > 0 || (has_rows_ && !names_.empty());
  for (const std::string& name : std::span(names_).subspan(existing_count_)) {
    const Column& column = columns_[name];
    const Shape& shape = text_.FieldNamed(name);
    const bool is_stored =
        column.stored && (column.stored->type()->id() != arrow::Type::NA || !shape.has_values());
    has_types |= is_stored || GivenType(name) != nullptr;
    auto field = is_stored ? column.stored->WithNullable(column.stored->nullable() ||
                                                         column.stored_count < file_count_)
                           : arrow::field(name, shape.has_values() ? ToArrowType(shape.ToType())
                                                                   : arrow::null());
    if (std::ranges::count(options_->blob_columns, name) > 0 && field->type()->num_fields() == 0)
      field = field->WithType(arrow::binary());
    if (const std::optional<std::string> misfit = is_stored ? std::nullopt : shape.LateMisfit())
      Warn(*options_, Format("column {} is STRING because of {}; --type sets another, and --null "
                             "names what stands for null",
                             Quote(name), *misfit));
    fields.push_back(std::move(field));
  }
  if (!has_types && has_rows_)
    return Error(ErrorKind::kInvalidData, "no record is a JSON object with keys");
  if (!has_types)
    return Error(ErrorKind::kInvalidData,
                 "there are no rows from which to tell the types of a new table");
  return arrow::schema(std::move(fields));
}

}  // namespace headrace
