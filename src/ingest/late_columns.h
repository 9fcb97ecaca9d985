// Columns that a followed input may add at any time.
#pragma once

#include <memory>

#include "ingest/infer/column_survey.h"

namespace headrace {

/// As ColumnSurvey::Finish, where more records are to come. A column with nothing but nulls is left
/// out, so that its first value can tell its type. One whose type is given is there from the start.
Result<std::shared_ptr<arrow::Schema>> ColumnsSoFar(ColumnSurvey& survey,
                                                    const LoadOptions& options);

}  // namespace headrace
