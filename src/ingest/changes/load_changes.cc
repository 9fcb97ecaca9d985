#include "ingest/changes/load_changes.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>

#include "api/table_access.h"
#include "base/error.h"
#include "base/text.h"
#include "ingest/changes/change_feed.h"
#include "ingest/changes/change_survey.h"
#include "ingest/changes/event_reader.h"
#include "ingest/input_formats.h"
#include "ingest/new_columns.h"
#include "ingest/preview_sink.h"
#include "ingest/source/rereadable_input.h"
#include "options/drift_option.h"

namespace headrace {
namespace {

using Events = std::span<ChangeEvent>;

Status CheckChangeOptions(const LoadOptions& options, const FileOptions& files) {
  FileOptions of_json = files;
  of_json.format = "json";
  ARROW_RETURN_NOT_OK(CheckFileOptions(of_json, options));
  ARROW_RETURN_NOT_OK(CheckFileOptionsApply(of_json, {"json"}));
  std::string_view fault;
  if (options.mode != LoadMode::kAppend || !options.partition.empty()) {
    fault = "say themselves which rows to replace and delete, and in which partition";
  } else if (!options.blob_columns.empty()) {
    fault = "cannot fill `blob_columns`";
  } else if (files.record_column) {
    fault = "cannot be kept whole in a `record_column`";
  } else if (files.decimal_mark || files.date_order || !files.time_formats.empty()) {
    fault = "spell their values in one way, and take no `decimal`, `date_order` or `time_format`";
  } else {
    return Status::OK();
  }
  return Error(ErrorKind::kInvalidArgument, "change events {}", fault);
}

class ChangeLoad {
 public:
  static Result<std::unique_ptr<ChangeLoad>> Make(std::string_view location,
                                                  const LoadOptions& options,
                                                  const FileOptions& files, FollowOptions follow) {
    ARROW_RETURN_NOT_OK(CheckChangeOptions(options, files));
    ARROW_ASSIGN_OR_RAISE(EventParser parser, EventParser::Make(files));
    Notation notation;
    ARROW_RETURN_NOT_OK(notation.ApplyOptions(files, options));
    return std::make_unique<ChangeLoad>(location, options, files, std::move(follow),
                                        std::move(parser), std::move(notation));
  }

  ChangeLoad(std::string_view location, LoadOptions options, const FileOptions& files,
             FollowOptions follow, EventParser parser, Notation notation)
      : options_(std::move(options)),
        files_(&files),
        series_(location, options_, files, std::move(follow)),
        content_(series_),
        allows_drift_(AllowsSchemaDrift(options_.options)),
        parser_(std::move(parser)),
        notation_(std::move(notation)) {
    notation_.suggests_time_format = false;
    notation_.decimal_mark = '.';
    // No word stands for null in a database's own text.
    if (!notation_.null_texts) notation_.null_texts.emplace();
  }

  Status Load(const std::vector<std::string>& paths) {
    ARROW_RETURN_NOT_OK(FindFiles(paths));
    ARROW_RETURN_NOT_OK(series_.Start());
    ARROW_RETURN_NOT_OK(OpenTable(std::bind_front(&ChangeLoad::DescribeFiles, this)));
    ARROW_ASSIGN_OR_RAISE(Rejects * rejects, series_.OpenRejects());
    int64_t row_count = 0;
    for (RereadableInput& input : inputs_) {
      const std::string name = input.path().name();
      ChangeFeed feed(name, series_, rejects, Reading(/*is_followed=*/false));
      ARROW_RETURN_NOT_OK(Read(input, /*is_last_pass=*/true, [&](Events events) -> Status {
        ARROW_ASSIGN_OR_RAISE(events, Admit(events, name));
        ARROW_RETURN_NOT_OK(feed.Write(events));
        for (const ChangeEvent& event : events) row_count += std::ssize(event.rows);
        return options_.on_progress ? options_.on_progress({row_count}) : Status::OK();
      }));
    }
    return Finish(/*was_stopped=*/false);
  }

  Result<LoadPreview> Preview(std::string_view location, const std::vector<std::string>& paths,
                              int64_t row_count) {
    ARROW_RETURN_NOT_OK(FindFiles(paths));
    ARROW_ASSIGN_OR_RAISE(const LoadTarget target,
                          OpenForLoad({location, options_, /*is_preview=*/true}, options_,
                                      std::bind_front(&ChangeLoad::DescribeFiles, this)));
    const TableContext& table = *TableAccess::ContextOf(target.table);
    ARROW_RETURN_NOT_OK(CheckCanMirror(table));
    ARROW_ASSIGN_OR_RAISE(const auto sink, PreviewSink::Make(target, options_, row_count));
    const auto show = [&](const ChangeEvent& event) -> Status {
      ARROW_RETURN_NOT_OK(event.fault);
      ARROW_ASSIGN_OR_RAISE(const ChangeBatch batch,
                            MakeChangeBatch({&event, 1}, table, Reading(/*is_followed=*/false)));
      return batch.rows ? sink->Write(*batch.rows->Slice(0, sink->room()), 0) : Status::OK();
    };
    for (RereadableInput& input : inputs_) {
      const std::string name = input.path().name();
      ARROW_RETURN_NOT_OK(Read(input, /*is_last_pass=*/true, [&](Events events) -> Status {
        for (size_t i = 0; i < events.size() && sink->room() > 0; ++i) {
          ARROW_RETURN_NOT_OK(Parse(events.subspan(i, 1), name));
          ARROW_RETURN_NOT_OK(Annotate(show(events[i]), PlaceOf(events[i], name)));
        }
        is_satisfied_ = sink->room() == 0;
        return Status::OK();
      }));
    }
    return sink->Finish();
  }

  Status Follow(int descriptor) {
    return series_.WithProgress(CatchExceptions([&] { return FollowToEnd(descriptor); }), "events");
  }

 private:
  static std::string PlaceOf(const ChangeEvent& event, const std::string& input_name) {
    return Format("{}, line {}", input_name, event.line);
  }

  ChangeReading Reading(bool is_followed) {
    return {&parser_.format(), &notation_, is_followed && options_.add_columns,
            allows_drift_ ? nullptr : &content_};
  }

  Status FindFiles(const std::vector<std::string>& arguments) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<InputPath> paths, FindInputs(arguments));
    for (const InputPath& path : paths) {
      ARROW_RETURN_NOT_OK(Rejects::CheckSpares(files_->rejects_path, path.path));
      inputs_.emplace_back(path);
    }
    return Status::OK();
  }

  Status Read(RereadableInput& input, bool is_last_pass,
              const std::function<Status(Events)>& take) {
    const std::string name = input.path().name();
    const InterruptCheck& check = options_.interrupt_check;
    ARROW_ASSIGN_OR_RAISE(const auto file, Annotate(input.Open(is_last_pass, check), name));
    ARROW_ASSIGN_OR_RAISE(
        EventReader reader,
        Annotate(EventReader::Open(*file, *files_, check, /*is_followed=*/false), name));
    while (!is_satisfied_) {
      ARROW_ASSIGN_OR_RAISE(auto events, Annotate(reader.Next(), name));
      if (!events) break;
      ARROW_RETURN_NOT_OK(take(*events));
    }
    return Status::OK();
  }

  Status Parse(Events events, const std::string& input_name) {
    for (ChangeEvent& event : events) {
      if (const Status status = parser_.Parse(event); !status.ok())
        return Annotate(status, PlaceOf(event, input_name));
    }
    return Status::OK();
  }

  // Skips the events that an earlier run has committed, and returns the others, parsed.
  Result<Events> Admit(Events events, const std::string& input_name) {
    for (; !events.empty() && series_.count_to_skip() > 0; events = events.subspan(1)) {
      ARROW_RETURN_NOT_OK(series_.Skip(events[0].text));
      if (!parser_.knows_table()) ARROW_RETURN_NOT_OK(Parse(events.first(1), input_name));
    }
    ARROW_RETURN_NOT_OK(Parse(events, input_name));
    for (const ChangeEvent& event : events) {
      if (event.statement.empty() || !allows_drift_) continue;
      Warn(options_, Format("{}: the statement {} is not applied to the rows that the table has",
                            PlaceOf(event, input_name), Quote(event.statement)));
    }
    return events;
  }

  Result<std::shared_ptr<arrow::Schema>> DescribeFiles(const std::vector<DataField>& existing) {
    ChangeSurvey survey(existing, options_);
    int64_t count_to_skip = series_.count_to_skip();
    Status first_fault;
    for (RereadableInput& input : inputs_) {
      const std::string name = input.path().name();
      ARROW_RETURN_NOT_OK(Read(input, /*is_last_pass=*/false, [&](Events events) -> Status {
        for (; !events.empty() && count_to_skip > 0; events = events.subspan(1), --count_to_skip) {
          if (!parser_.knows_table()) ARROW_RETURN_NOT_OK(Parse(events.first(1), name));
        }
        ARROW_RETURN_NOT_OK(Parse(events, name));
        const auto bad = std::ranges::find_if_not(events, &ChangeEvent::is_sound);
        if (bad != events.end()) first_fault &= Annotate(bad->fault, PlaceOf(*bad, name));
        return Annotate(survey.Add(events), name);
      }));
    }
    // That says more than that there are no rows from which to make a table.
    if (existing.empty() && !survey.has_new_columns()) {
      ARROW_RETURN_NOT_OK(first_fault);
      WarnOfOtherTables();
    }
    return Describe(survey, existing, /*more_may_come=*/false);
  }

  // A new table's key is read from the options after its columns are described.
  Result<std::shared_ptr<arrow::Schema>> Describe(ChangeSurvey& survey,
                                                  const std::vector<DataField>& existing,
                                                  bool more_may_come) {
    if (existing.empty() && options_.primary_keys.empty())
      options_.primary_keys = survey.primary_keys();
    if (!existing.empty() && survey.has_new_columns() && files_->format == "debezium-json") {
      Warn(options_,
           "a new column is null in the rows that the table has; if the source gave those a value "
           "in it, copy the source into a new table");
    }
    return survey.Finish(more_may_come);
  }

  Status OpenTable(const DescribeInput& describe) {
    ARROW_RETURN_NOT_OK(series_.OpenTable(describe));
    return CheckCanMirror(*TableAccess::ContextOf(*series_.table()));
  }

  // Opens the table with the columns that it lacks for these events.
  Status OpenTableFor(Events events) {
    return OpenTable(
        [&](const std::vector<DataField>& existing) -> Result<std::shared_ptr<arrow::Schema>> {
          ChangeSurvey survey(existing, options_);
          ARROW_RETURN_NOT_OK(survey.Add(events));
          return Describe(survey, existing, options_.add_columns);
        });
  }

  Result<bool> NeedsColumns(Events events) const {
    if (series_.table() == nullptr) {
      return std::ranges::any_of(
          events, [](const ChangeEvent& event) { return event.is_sound() && !event.rows.empty(); });
    }
    if (!options_.add_columns || events.empty()) return false;
    ChangeSurvey survey(series_.table()->schema().fields, options_);
    ARROW_RETURN_NOT_OK(survey.Add(events));
    return survey.has_new_columns();
  }

  Status FollowToEnd(int descriptor) {
    const std::string name = "the input";
    const InterruptCheck interrupt_check = std::exchange(options_.interrupt_check, nullptr);
    ARROW_RETURN_NOT_OK(
        Rejects::CheckSpares(files_->rejects_path, Format("/dev/fd/{}", descriptor)));
    ARROW_ASSIGN_OR_RAISE(const auto pipe, Annotate(LocalFile::Of(descriptor), name));
    ARROW_RETURN_NOT_OK(series_.Start());
    if (!series_.is_table_missing()) ARROW_RETURN_NOT_OK(OpenTableFor({}));

    // Before the first bytes there is nothing to commit, and an interrupt is an error.
    bool is_open = false;
    const auto check = [&] { return is_open ? Status::OK() : Poll(interrupt_check); };
    ARROW_ASSIGN_OR_RAISE(
        EventReader reader,
        Annotate(EventReader::Open(*pipe, *files_, check, /*is_followed=*/true), name));
    is_open = true;
    ARROW_ASSIGN_OR_RAISE(Rejects * rejects, series_.OpenRejects());
    ChangeFeed feed(name, series_, rejects, Reading(/*is_followed=*/true));
    bool is_stopped = false;
    while (true) {
      is_stopped = is_stopped || !Poll(interrupt_check).ok();
      if (is_stopped) reader.Stop();
      ARROW_ASSIGN_OR_RAISE(auto lines, Annotate(reader.Next(), name));
      if (!lines) return Finish(is_stopped);
      ARROW_ASSIGN_OR_RAISE(const Events events, Admit(*lines, name));
      ARROW_ASSIGN_OR_RAISE(const bool needs_columns, NeedsColumns(events));
      if (needs_columns) ARROW_RETURN_NOT_OK(OpenTableFor(events));
      ARROW_RETURN_NOT_OK(feed.Write(events));
      ARROW_RETURN_NOT_OK(series_.CommitIfDue());
    }
  }

  void WarnOfOtherTables() const {
    if (const std::optional<std::string> other = parser_.OnlyOtherTable())
      Warn(options_,
           Format("no event is of the `source_table`; the first is of {}", Quote(*other)));
  }

  Status Finish(bool was_stopped) {
    WarnOfOtherTables();
    return series_.Finish(was_stopped);
  }

  LoadOptions options_;
  const FileOptions* files_;
  CommitSeries series_;
  MirrorContent content_;
  bool allows_drift_;
  EventParser parser_;
  Notation notation_;
  std::vector<RereadableInput> inputs_;
  bool is_satisfied_ = false;  // A preview has all of its rows.
};

}  // namespace

Status CheckNoChangeOptions(const FileOptions& files, bool is_followed) {
  if (files.source_table || !files.source_types.empty()) {
    return Error(ErrorKind::kInvalidArgument,
                 "`source_table` and `source_types` need a `format` of change events");
  }
  if (!files.commit_user || is_followed) return Status::OK();
  return Error(ErrorKind::kInvalidArgument,
               "a `commit_user` needs change events, or input that is committed as it comes");
}

Result<CommitSummary> LoadChanges(std::string_view location, const std::vector<std::string>& paths,
                                  const LoadOptions& options, const FileOptions& files) {
  return CatchExceptions([&]() -> Result<CommitSummary> {
    CommitSummary summary;
    const auto keep = [&](const CommitSummary& only) { summary = only; };
    ARROW_ASSIGN_OR_RAISE(const auto load,
                          ChangeLoad::Make(location, options, files, {.on_commit = keep}));
    ARROW_RETURN_NOT_OK(load->Load(paths));
    return summary;
  });
}

Result<LoadPreview> PreviewChanges(std::string_view location, const std::vector<std::string>& paths,
                                   int64_t row_count, const LoadOptions& options,
                                   const FileOptions& files) {
  return CatchExceptions([&]() -> Result<LoadPreview> {
    ARROW_ASSIGN_OR_RAISE(const auto load, ChangeLoad::Make(location, options, files, {}));
    return load->Preview(location, paths, row_count);
  });
}

Status FollowChanges(std::string_view location, int descriptor, const FollowOptions& follow,
                     const LoadOptions& options, const FileOptions& files) {
  ARROW_ASSIGN_OR_RAISE(const auto load, ChangeLoad::Make(location, options, files, follow));
  return load->Follow(descriptor);
}

}  // namespace headrace
