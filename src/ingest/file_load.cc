#include "ingest/file_load.h"

#include <algorithm>
#include <filesystem>
#include <span>
#include <utility>

#include <arrow/record_batch.h>

#include "base/error.h"
#include "ingest/blob_files.h"
#include "ingest/changes/load_changes.h"
#include "ingest/folder_columns.h"
#include "ingest/input_formats.h"
#include "ingest/new_columns.h"
#include "ingest/type_trial.h"
#include "ingest/zone_conversion.h"
#include "types/fields.h"

namespace headrace {
namespace {

template <typename Outcome>
Outcome Naming(const InputFile& input, Outcome&& outcome) {
  return Annotate(std::forward<Outcome>(outcome), input.name());
}

// A larger sample is wrong less often, but it is surveyed twice.
int64_t SampleSizeFor(int64_t input_bytes) {
  return std::clamp(input_bytes / 32, int64_t{1} << 19, int64_t{64} << 20);
}

}  // namespace

Status FileLoad::Find(const std::vector<std::string>& arguments) {
  ARROW_RETURN_NOT_OK(CheckFileOptions(*files_, *options_));
  ARROW_RETURN_NOT_OK(CheckNoChangeOptions(*files_, /*is_followed=*/false));
  ARROW_RETURN_NOT_OK(folder_notation_.ApplyOptions(*files_, *options_));
  ARROW_ASSIGN_OR_RAISE(std::vector<InputPath> paths, FindInputs(arguments));
  for (InputPath& path : paths) {
    ARROW_RETURN_NOT_OK(Rejects::CheckSpares(files_->rejects_path, path.path));
    inputs_.emplace_back(std::move(path), *options_, *files_);
  }
  meter_.Plan(inputs_, 1);
  return Status::OK();
}

Result<std::shared_ptr<arrow::Schema>> FileLoad::Describe(const std::vector<DataField>& existing,
                                                          bool may_sample) {
  FileSurvey survey = NewSurvey(existing);
  meter_.Plan(inputs_, 2);
  int64_t input_bytes = 0;
  for (const InputFile& input : inputs_) input_bytes += input.path().size_bytes;
  int64_t text_bytes = 0;
  for (InputFile& input : inputs_) {
    known_counts_.push_back(survey.columns().names().size());
    ARROW_ASSIGN_OR_RAISE(InputReader * reader,
                          Naming(input, input.Open(survey.columns().names(), Pass::kSurvey)));
    TextReader* text = input.text_reader();
    may_sample = may_sample && text != nullptr;
    const int64_t wanted_bytes = SampleSizeFor(std::max(input_bytes, input.size_bytes()));
    if (may_sample) text->SurveyOnly(wanted_bytes - text_bytes);
    const Status status =
        reader->Describe(survey.columns(), [&] { return meter_.Report(input, 0); });
    if (may_sample) {
      text_bytes += text->surveyed_bytes();
      const bool has_more = !text->is_at_end() || &input != &inputs_.back();
      if (has_more && text_bytes >= wanted_bytes) sample_bytes_ = text_bytes;
    }
    ARROW_RETURN_NOT_OK(Naming(input, Status(status)));
    ARROW_RETURN_NOT_OK(survey.EndFile(input));
    if (text != nullptr || input.format() == "xlsx") {
      meter_.EndPass(input);
    } else {
      meter_.SkipPass(input);
    }
    input.Close();
    if (sample_bytes_) break;
  }
  surveyed_names_ = survey.columns().names();
  return survey.Finish();
}

void FileLoad::StartOver() {
  sample_bytes_.reset();
  known_counts_.clear();
  for (InputFile& input : inputs_) input.StartOver();
  meter_.Plan(inputs_, 1);
}

Status FileLoad::Write(const Table& table, const PartitionSpec& partition, const Output& output) {
  const Schema& schema = table.schema();
  ARROW_ASSIGN_OR_RAISE(partition_, GivenPartition::Of(table, partition));
  std::vector<DataField> fields = WithBlobsAsPaths(schema.fields, options_->blob_columns);
  for (DataField& field : fields) {
    if (options_->partition.contains(field.name)) field.type = field.type.WithNullable(true);
  }
  ARROW_RETURN_NOT_OK(CheckTimeFormatsApply(fields, *options_, *files_));
  if (output.trial != nullptr) meter_.Plan(inputs_, 1);
  row_count_ = 0;
  std::vector<std::string> formats;
  for (InputFile& input : inputs_) {
    if (output.sink->room() == 0) {
      output.on_rows_fit();
      return Status::OK();
    }
    ARROW_RETURN_NOT_OK(WriteFile(input, fields, schema, output));
    formats.push_back(input.format());
    if (!input.path().columns.empty()) formats.emplace_back("folder");
    input.Close();
    meter_.EndPass(input);
  }
  if (options_->mode == LoadMode::kOverwrite)
    ARROW_RETURN_NOT_OK(CheckMayOverwrite(output.rejects));
  output.on_rows_fit();
  return CheckFileOptionsApply(*files_, formats);
}

// The names that are known help to find a file's header and separator. Those must be the same as
// when its columns were surveyed.
Result<InputReader*> FileLoad::OpenToWrite(InputFile& input, const std::vector<DataField>& fields,
                                           TypeTrial* trial) const {
  if (trial != nullptr) return trial->Open(input);
  if (known_counts_.empty()) return input.Open(NamesOf(fields), Pass::kLast);
  const auto names = std::span(surveyed_names_).first(known_counts_[&input - inputs_.data()]);
  return input.Open({names.begin(), names.end()}, Pass::kLast);
}

Status FileLoad::WriteFile(InputFile& input, const std::vector<DataField>& fields,
                           const Schema& table, const Output& output) {
  ARROW_ASSIGN_OR_RAISE(InputReader * reader,
                        Naming(input, OpenToWrite(input, fields, output.trial)));
  ARROW_RETURN_NOT_OK(Naming(input, reader->Start(fields, table.primary_keys)));
  const std::string folder = std::filesystem::absolute(input.path().path).parent_path();
  const auto names_partition = [&](const FolderColumn& column) {
    return options_->partition.contains(column.name);
  };
  // In the folder of a partition, a null is no value that was left out.
  const bool fills_nulls =
      input.format() == "json" && std::ranges::none_of(input.path().columns, names_partition);
  // Text is converted as it is parsed.
  ARROW_ASSIGN_OR_RAISE(ZoneConversion conversion, ZoneConversion::Make(table.fields, *options_));
  ZoneConvertingSink converting(std::move(conversion), *output.sink);
  RowFeed feed(input.name(), input.text_reader() != nullptr ? *output.sink : converting,
               output.rejects);
  while (output.sink->room() > 0) {
    ARROW_ASSIGN_OR_RAISE(std::optional<InputRows> rows, Naming(input, reader->Next()));
    if (!rows) break;
    if (!rows->batch) continue;
    if (output.trial != nullptr) ARROW_RETURN_NOT_OK(output.trial->CheckSoFar(input));
    ARROW_ASSIGN_OR_RAISE(rows->batch,
                          Naming(input, WithFolderColumns(rows->batch, input.path().columns, fields,
                                                          folder_notation_)));
    ARROW_ASSIGN_OR_RAISE(rows->batch, Naming(input, partition_.Fill(rows->batch, fills_nulls)));
    ARROW_ASSIGN_OR_RAISE(
        rows->batch,
        Naming(input, WithPathsAsBlobs(rows->batch, table.fields, options_->blob_columns, folder)));
    ARROW_RETURN_NOT_OK(feed.Write(*rows));
    if (feed.written_count() > 0) output.on_rows_fit();
    ARROW_RETURN_NOT_OK(meter_.Report(input, row_count_ + feed.written_count()));
  }
  row_count_ += feed.written_count();
  return output.trial != nullptr ? output.trial->EndFile(input) : Status::OK();
}

Status FileLoad::CheckMayOverwrite(Rejects* rejects) const {
  if (row_count_ == 0 && rejects != nullptr && rejects->TakeCount() > 0) {
    ARROW_RETURN_NOT_OK(rejects->Sync());
    return Error(ErrorKind::kInvalidData,
                 "every row was rejected, so nothing is overwritten; {} says why",
                 *files_->rejects_path);
  }
  if (!std::ranges::all_of(inputs_, &InputFile::is_blank)) return Status::OK();
  return Error(ErrorKind::kInvalidData,
               "{}: it is empty, so nothing is overwritten; JSON without rows is []",
               inputs_[0].name());
}

}  // namespace headrace
