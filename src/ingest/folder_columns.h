// The columns that folders named `column=value` give to their files.
#pragma once

#include <vector>

#include "columns/conform.h"
#include "ingest/infer/column_survey.h"
#include "ingest/source/input_paths.h"

namespace headrace {

Status DescribeFolders(const std::vector<FolderColumn>& columns, const Notation& notation,
                       ColumnSurvey& survey);

/// A column that the file has itself keeps its values.
Result<BatchPtr> WithFolderColumns(BatchPtr batch, const std::vector<FolderColumn>& columns,
                                   const std::vector<DataField>& table, const Notation& notation);

}  // namespace headrace
