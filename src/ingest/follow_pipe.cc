// The public FollowPipe.

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/error.h"
#include "ingest/changes/load_changes.h"
#include "ingest/commit_series.h"
#include "ingest/input_formats.h"
#include "ingest/late_columns.h"
#include "ingest/new_columns.h"
#include "ingest/source/decompression.h"
#include "ingest/text/text_reader.h"
#include "types/arrow_mapping.h"
#include "types/fields.h"

namespace headrace {
namespace {

constexpr const char* kName = "the input";

class PipeFollower {
 public:
  PipeFollower(std::string_view location, const FollowOptions& follow, LoadOptions options,
               const FileOptions& files)
      : options_(std::move(options)),
        files_(&files),
        interrupt_check_(std::exchange(options_.interrupt_check, nullptr)),
        series_(location, options_, files, follow) {}

  Status Run(int descriptor) {
    return series_.WithProgress(CatchExceptions([&] { return Follow(descriptor); }), "rows");
  }

 private:
  Status Follow(int descriptor) {
    ARROW_RETURN_NOT_OK(
        Rejects::CheckSpares(files_->rejects_path, Format("/dev/fd/{}", descriptor)));
    ARROW_ASSIGN_OR_RAISE(const auto pipe, Annotate(LocalFile::Of(descriptor), kName));
    ARROW_RETURN_NOT_OK(series_.Start());
    ARROW_ASSIGN_OR_RAISE(const auto reader, Open(*pipe));
    ARROW_ASSIGN_OR_RAISE(Rejects * rejects, series_.OpenRejects());
    RowFeed feed(kName, series_, rejects);
    bool is_stopped = false;
    while (true) {
      is_stopped = is_stopped || !Poll(interrupt_check_).ok();
      if (is_stopped) reader->Stop();
      ARROW_ASSIGN_OR_RAISE(std::optional<InputRows> rows, Annotate(reader->Next(), kName));
      if (!rows) break;
      if (rows->batch && series_.count_to_skip() > 0) ARROW_RETURN_NOT_OK(SkipCommitted(*rows));
      if (rows->batch) ARROW_RETURN_NOT_OK(feed.Write(*rows));
      ARROW_RETURN_NOT_OK(series_.CommitIfDue());
    }
    return series_.Finish(is_stopped);
  }

  // Takes the records that an earlier run has committed off the start of `rows`.
  Status SkipCommitted(InputRows& rows) {
    int64_t row = 0;
    auto bad = rows.bad_records.begin();
    while (series_.count_to_skip() > 0) {
      const bool is_bad = bad != rows.bad_records.end() && bad->rows_before == row;
      if (!is_bad && row == std::ssize(rows.records)) break;
      ARROW_RETURN_NOT_OK(series_.Skip(is_bad ? (bad++)->text : rows.records[row++]));
    }
    rows.bad_records.erase(rows.bad_records.begin(), bad);
    for (BadRecord& later : rows.bad_records) later.rows_before -= row;
    rows.records.erase(rows.records.begin(), rows.records.begin() + row);
    const bool is_empty = rows.records.empty() && rows.bad_records.empty();
    rows.batch = is_empty ? nullptr : rows.batch->Slice(row);
    return Status::OK();
  }

  Result<std::unique_ptr<TextReader>> Open(LocalFile& pipe) {
    // Before the first rows there is nothing to commit, and an interrupt is an error.
    const auto check = [this] {
      return series_.has_arrivals() || series_.table() != nullptr ? Status::OK()
                                                                  : Poll(interrupt_check_);
    };
    const auto is_due = [this](int64_t row_count) {
      if (row_count > 0) series_.NoteArrival();
      return row_count > 0 && (row_count >= series_.room() || series_.HasWaitedEnough() ||
                               !Poll(interrupt_check_).ok());
    };
    TextReader::Settings settings = {
        &options_,
        files_,
        &notation_,
        files_->format ? std::optional(files_->format == "json") : std::nullopt,
        [this](const std::string& warning) { Warn(options_, warning); },
        is_due};
    if (options_.add_columns)
      settings.add_columns = std::bind_front(&PipeFollower::AddColumns, this);
    std::unique_ptr<TextReader> reader;
    const auto open = [&](const std::vector<DataField>& known) -> Status {
      ARROW_ASSIGN_OR_RAISE(auto bytes,
                            Decompressed(std::make_unique<Lookahead>(pipe.Read(check))));
      ARROW_ASSIGN_OR_RAISE(const std::string_view start, bytes->Peek(kZipMark.size()));
      if (start.starts_with(kZipMark))
        return Error(ErrorKind::kInvalidArgument, "a workbook is loaded in one commit");
      ARROW_ASSIGN_OR_RAISE(
          reader, Annotate(TextReader::Open(std::move(bytes), settings, NamesOf(known)), kName));
      return CheckFileOptionsApply(*files_, {reader->is_json() ? "json" : "csv"});
    };
    const auto describe =
        [&](const std::vector<DataField>& existing) -> Result<std::shared_ptr<arrow::Schema>> {
      ARROW_RETURN_NOT_OK(open(existing));
      ColumnSurvey survey(existing, options_);
      ARROW_RETURN_NOT_OK(Annotate(reader->Describe(survey, {}), kName));
      return reader->is_json() && options_.add_columns ? ColumnsSoFar(survey, options_)
                                                       : survey.Finish();
    };
    ARROW_RETURN_NOT_OK(series_.OpenTable(describe));
    const Schema& schema = series_.table()->schema();
    ARROW_RETURN_NOT_OK(CheckTimeFormatsApply(schema.fields, options_, *files_));
    if (!reader) ARROW_RETURN_NOT_OK(open(schema.fields));
    ARROW_RETURN_NOT_OK(Annotate(reader->Start(schema.fields, schema.primary_keys), kName));
    return reader;
  }

  Result<Schema> AddColumns(const std::function<Status(ColumnSurvey&)>& describe) {
    ARROW_RETURN_NOT_OK(series_.OpenTable(
        [&](const std::vector<DataField>& existing) -> Result<std::shared_ptr<arrow::Schema>> {
          ColumnSurvey survey(existing, options_);
          // Columns that were added before are not stored until there are rows to commit.
          arrow::FieldVector drafted;
          for (const DataField& field : series_.table()->schema().fields) {
            if (!FindField(existing, field.name))
              drafted.push_back(arrow::field(field.name, ToArrowType(field.type)));
          }
          survey.AddStored(arrow::Schema(std::move(drafted)));
          ARROW_RETURN_NOT_OK(describe(survey));
          return ColumnsSoFar(survey, options_);
        }));
    return series_.table()->schema();
  }

  LoadOptions options_;
  const FileOptions* files_;
  InterruptCheck interrupt_check_;
  CommitSeries series_;
  Notation notation_;
};

}  // namespace

Status FollowPipe(std::string_view location, int descriptor, const FollowOptions& follow,
                  const LoadOptions& options, const FileOptions& files) {
  std::string_view fault;
  if (follow.commit_rows.value_or(1) < 1 || follow.commit_millis.value_or(1) < 1 ||
      (!follow.commit_rows && !follow.commit_millis)) {
    fault = "the rows or the time between commits must be given, and be positive";
  } else if (IsChangeFormat(files)) {
    return FollowChanges(location, descriptor, follow, options, files);
  } else if (options.mode == LoadMode::kOverwrite) {
    fault = "an overwrite is one commit, and cannot be made in several";
  } else if (!options.partition.empty()) {
    fault = "a `partition` is loaded in one commit";
  } else if (!options.blob_columns.empty()) {
    fault = "blob columns are loaded in one commit";
  } else if (files.format.value_or("csv") != "csv" && files.format != "json") {
    fault = "only CSV, JSON and change events can be committed as they come";
  } else {
    ARROW_RETURN_NOT_OK(CheckFileOptions(files, options));
    ARROW_RETURN_NOT_OK(CheckNoChangeOptions(files, /*is_followed=*/true));
    return PipeFollower(location, follow, options, files).Run(descriptor);
  }
  return Error(ErrorKind::kInvalidArgument, "{}", fault);
}

}  // namespace headrace
