#include "ingest/type_trial.h"

#include <arrow/type.h>

#include "base/error.h"
#include "ingest/new_columns.h"

namespace headrace {
namespace {

Status AddOpenFile(InputFile& input, FileSurvey& survey) {
  ARROW_RETURN_NOT_OK(input.text_reader()->AddParsedColumns(survey.columns()));
  return survey.EndFile(input);
}

}  // namespace

Result<TypeTrial> TypeTrial::Make(FileSurvey survey, const std::vector<DataField>& existing,
                                  const arrow::Schema& sampled, int64_t sample_bytes,
                                  const LoadOptions& options) {
  TypeTrial trial(std::move(survey));
  trial.existing_ = existing;
  trial.quiet_options_ = options;
  trial.quiet_options_.on_warning = nullptr;
  trial.checked_bytes_ = sample_bytes;
  ARROW_ASSIGN_OR_RAISE(trial.new_columns_, NewColumns(sampled, existing, trial.quiet_options_));
  return trial;
}

Result<InputReader*> TypeTrial::Open(InputFile& input) {
  ARROW_RETURN_NOT_OK(input.Open(survey_.columns().names(), Pass::kTrial));
  TextReader* text = input.text_reader();
  if (text == nullptr) return Error(ErrorKind::kUnsupported, "it is neither CSV nor JSON");
  ARROW_RETURN_NOT_OK(text->SurveyWhileParsing(survey_.columns()));
  return text;
}

Status TypeTrial::CheckSoFar(InputFile& input) {
  const int64_t bytes = ended_bytes_ + input.text_reader()->surveyed_bytes();
  if (bytes <= checked_bytes_ + (checked_bytes_ / 8)) return Status::OK();
  checked_bytes_ = bytes;
  FileSurvey so_far = survey_;
  so_far.columns().Mute();
  ARROW_RETURN_NOT_OK(AddOpenFile(input, so_far));
  ARROW_ASSIGN_OR_RAISE(const auto found, so_far.Finish());
  ARROW_ASSIGN_OR_RAISE(const auto columns, NewColumns(*found, existing_, quiet_options_));
  return columns == new_columns_ ? Status::OK() : SampleIsDisproved();
}

Status TypeTrial::EndFile(InputFile& input) {
  ended_bytes_ += input.text_reader()->surveyed_bytes();
  return AddOpenFile(input, survey_);
}

}  // namespace headrace
