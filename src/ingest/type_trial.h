// Reading text once, for a table that needs columns.
//
// The types of new columns depend on every cell, but the first rows nearly always tell them. So the
// rows are written under the types of a sample, and the survey of every cell goes on beside that.
// It sees the same blocks as a pass of its own would. Only if it finds the same table, and the
// notation by which each file was parsed, are the rows committed. After any failure the load starts
// again with two passes, so no error of a trial reaches the user.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "base/error.h"
#include "ingest/file_survey.h"

namespace headrace {

inline Status SampleIsDisproved() {
  return Error(ErrorKind::kInvalidData, "later rows need other columns or types");
}

class TypeTrial {
 public:
  /// `survey` must be empty. `sampled` are the columns that the first `sample_bytes` of the text
  /// gave, for a table that has the `existing` ones.
  static Result<TypeTrial> Make(FileSurvey survey, const std::vector<DataField>& existing,
                                const arrow::Schema& sampled, int64_t sample_bytes,
                                const LoadOptions& options);

  /// Opens the next file, whose reader then surveys all that it parses.
  Result<InputReader*> Open(InputFile& input);

  /// Fails if the rows so far disprove the sample. It only saves work, and looks only now and then.
  Status CheckSoFar(InputFile& input);

  /// Fails if the file was parsed by another notation than all of its cells suggest.
  Status EndFile(InputFile& input);

  /// The columns that every cell suggests, for the caller to compare.
  Result<std::shared_ptr<arrow::Schema>> Finish() { return survey_.Finish(); }

 private:
  explicit TypeTrial(FileSurvey survey) : survey_(std::move(survey)) {}

  FileSurvey survey_;
  std::vector<DataField> existing_;
  LoadOptions quiet_options_;
  std::vector<DataField> new_columns_;  // By the sample.
  int64_t ended_bytes_ = 0;             // The text of the files before the one that is open.
  int64_t checked_bytes_ = 0;
};

}  // namespace headrace
