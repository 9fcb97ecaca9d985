#pragma once

#include <memory>
#include <vector>

#include "ingest/infer/column_survey.h"
#include "ingest/input_file.h"

namespace headrace {

/// Finds the columns of a load: those in its files, in their folders' names, and in its partition.
class FileSurvey {
 public:
  /// `options` and `folder_notation` must outlive this.
  FileSurvey(const std::vector<DataField>& existing, const LoadOptions& options,
             const Notation& folder_notation)
      : columns_(existing, options), options_(&options), folder_notation_(&folder_notation) {}

  /// A file's reader adds its columns to these. Then call EndFile.
  ColumnSurvey& columns() { return columns_; }
  Status EndFile(const InputFile& input);

  Result<std::shared_ptr<arrow::Schema>> Finish();

 private:
  ColumnSurvey columns_;
  const LoadOptions* options_;
  const Notation* folder_notation_;
};

}  // namespace headrace
