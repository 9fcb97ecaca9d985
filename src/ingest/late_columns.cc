#include "ingest/late_columns.h"

#include <utility>

#include <arrow/type.h>

namespace headrace {

Result<std::shared_ptr<arrow::Schema>> ColumnsSoFar(ColumnSurvey& survey,
                                                    const LoadOptions& options) {
  Shape given;
  for (const auto& [name, type] : options.column_types) given.FieldNamed(name);
  ARROW_RETURN_NOT_OK(survey.AddText(std::move(given)));
  ARROW_ASSIGN_OR_RAISE(const auto found, survey.Finish());
  arrow::FieldVector fields = found->fields();
  std::erase_if(fields, [&](const auto& field) {
    return field->type()->id() == arrow::Type::NA && survey.GivenType(field->name()) == nullptr &&
           !survey.IsKey(field->name());
  });
  return arrow::schema(std::move(fields));
}

}  // namespace headrace
