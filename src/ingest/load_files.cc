// The public LoadFiles and PreviewFiles.

#include <optional>
#include <utility>

#include "base/error.h"
#include "base/interrupts.h"
#include "base/log.h"
#include "ingest/changes/load_changes.h"
#include "ingest/file_load.h"
#include "ingest/held_warnings.h"
#include "ingest/load.h"
#include "ingest/new_columns.h"
#include "ingest/preview_sink.h"
#include "ingest/type_trial.h"

namespace headrace {
namespace {

// Takes files to one commit, in one pass if a TypeTrial allows that.
class FileLoader {
 public:
  FileLoader(std::string_view location, const LoadOptions& options, const FileOptions& files)
      : callers_options_(&options),
        files_(&files),
        options_(Intercepted(options)),
        destination_(location, options_),
        load_(options_, files) {}

  Result<CommitSummary> Run(const std::vector<std::string>& paths) {
    ARROW_RETURN_NOT_OK(load_.Find(paths));
    found_ = destination_.Open();
    HeldWarnings held(options_);
    Result<LoadTarget> target = Open(held, /*may_sample=*/true);
    if (load_.sample_bytes()) {
      const Status tried = target.ok() ? WriteOnTrial(*target) : target.status();
      if (tried.ok()) return Commit();
      if (is_stopped_ || tried.IsCancelled() || IsInterrupted()) return tried;
      Log(LogLevel::kInfo, "Starting again, to look at every row first: {}", tried.message());
      sink_.reset();
      load_.StartOver();
      held = HeldWarnings(options_);
      target = Open(held, /*may_sample=*/false);
    }
    ARROW_RETURN_NOT_OK(target);
    ARROW_ASSIGN_OR_RAISE(const PartitionSpec partition, Begin(*target));
    ARROW_ASSIGN_OR_RAISE(rejects_, Rejects::Create(files_->rejects_path));
    ARROW_RETURN_NOT_OK(
        load_.Write(target->table, partition, {&*sink_, rejects_.get(), [&] { held.Release(); }}));
    return Commit();
  }

 private:
  // Keeps back the warnings of a trial, and notes whether an error is the caller's wish to stop.
  LoadOptions Intercepted(LoadOptions options) {
    const auto noting = [this](Status status) {
      is_stopped_ |= !status.ok();
      return status;
    };
    if (options.interrupt_check)
      options.interrupt_check = [=, check = options.interrupt_check] { return noting(check()); };
    if (options.on_progress) {
      options.on_progress = [=, tell = options.on_progress](const LoadProgress& progress) {
        return noting(tell(progress));
      };
    }
    options.on_warning = [this](const std::string& warning) {
      if (load_.sample_bytes()) {
        trial_warnings_.push_back(warning);
      } else {
        Warn(*callers_options_, warning);
      }
    };
    return options;
  }

  // Blobs are too dear to fetch twice, and a table or database that is made at once would stay.
  Result<LoadTarget> Open(HeldWarnings& held, bool may_sample) {
    const auto describe = [&](const std::vector<DataField>& existing) {
      const bool samples = may_sample && options_.blob_columns.empty() &&
                           (!existing.empty() || destination_.CanDraftWithoutTrace());
      existing_ = existing;
      auto columns = load_.Describe(existing, samples);
      described_ = columns.ValueOr(nullptr);
      return columns;
    };
    return OpenForLoad(destination_, found_, held.Holding(), describe);
  }

  // Returns the parsed partition.
  Result<PartitionSpec> Begin(LoadTarget& target) {
    ARROW_ASSIGN_OR_RAISE(LoadOptions parsed, WithPartitionParsed(target.table, options_, *files_));
    ARROW_ASSIGN_OR_RAISE(Transaction transaction, BeginLoad(target.table, parsed));
    sink_.emplace(std::move(transaction), options_.mode == LoadMode::kDelete);
    return std::move(parsed.partition);
  }

  // If this succeeds, the rows, rejects and warnings are those of two passes.
  Status WriteOnTrial(LoadTarget& target) {
    ARROW_ASSIGN_OR_RAISE(TypeTrial trial,
                          TypeTrial::Make(load_.NewSurvey(existing_), existing_, *described_,
                                          load_.sample_bytes().value_or(0), options_));
    ARROW_ASSIGN_OR_RAISE(const PartitionSpec partition, Begin(target));
    if (files_->rejects_path) rejects_ = std::make_unique<Rejects>(*files_->rejects_path);
    trial_warnings_.clear();
    std::optional<std::vector<std::string>> before_rows;
    const auto on_rows_fit = [&] {
      if (!before_rows) before_rows = std::exchange(trial_warnings_, {});
    };
    ARROW_RETURN_NOT_OK(
        load_.Write(target.table, partition, {&*sink_, rejects_.get(), on_rows_fit, &trial}));
    const std::vector<std::string> after_rows = std::exchange(trial_warnings_, {});

    // The survey of every cell says what the table is, and which warnings there are of it.
    HeldWarnings held(options_);
    const auto describe = [&](const std::vector<DataField>&) { return trial.Finish(); };
    ARROW_ASSIGN_OR_RAISE(const LoadTarget proven,
                          OpenForLoad(destination_, found_, held.Holding(), describe));
    if (proven.table.schema() != target.table.schema()) return SampleIsDisproved();
    if (rejects_) ARROW_RETURN_NOT_OK(rejects_->Open());

    // The warnings come in the order of two passes: those of the survey are there already.
    for (const std::string& warning : before_rows.value()) Warn(options_, warning);
    held.Release();
    for (const std::string& warning : after_rows) Warn(options_, warning);
    for (const std::string& warning : trial_warnings_) Warn(*callers_options_, warning);
    Log(LogLevel::kDebug, "Every row has the types of the first ones, so the text was read once");
    return Status::OK();
  }

  Result<CommitSummary> Commit() { return sink_.value().Commit(rejects_.get()); }

  const LoadOptions* callers_options_;
  const FileOptions* files_;
  LoadOptions options_;
  LoadDestination destination_;
  Result<Table> found_;  // What was at the destination when the load began.
  FileLoad load_;
  bool is_stopped_ = false;
  std::vector<std::string> trial_warnings_;

  // What the latest survey was given, and what it found.
  std::vector<DataField> existing_;
  std::shared_ptr<arrow::Schema> described_;

  std::optional<TransactionSink> sink_;
  std::unique_ptr<Rejects> rejects_;
};

}  // namespace

Result<CommitSummary> LoadFiles(std::string_view location, const std::vector<std::string>& paths,
                                const LoadOptions& options, const FileOptions& files) {
  if (IsChangeFormat(files)) return LoadChanges(location, paths, options, files);
  return CatchExceptions([&] { return FileLoader(location, options, files).Run(paths); });
}

Result<LoadPreview> PreviewFiles(std::string_view location, const std::vector<std::string>& paths,
                                 int64_t row_count, const LoadOptions& options,
                                 const FileOptions& files) {
  if (files.rejects_path || options.mode == LoadMode::kDelete || row_count < 0)
    return Error(ErrorKind::kInvalidArgument,
                 "a preview is of some rows to write, and collects no rejects");
  if (IsChangeFormat(files)) return PreviewChanges(location, paths, row_count, options, files);
  return CatchExceptions([&]() -> Result<LoadPreview> {
    FileLoad load(options, files);
    ARROW_RETURN_NOT_OK(load.Find(paths));
    HeldWarnings held(options);
    ARROW_ASSIGN_OR_RAISE(const LoadTarget target,
                          OpenForLoad({location, options, /*is_preview=*/true}, held.Holding(),
                                      [&](const std::vector<DataField>& existing) {
                                        return load.Describe(existing, /*may_sample=*/false);
                                      }));
    ARROW_ASSIGN_OR_RAISE(const LoadOptions parsed,
                          WithPartitionParsed(target.table, options, files));
    ARROW_ASSIGN_OR_RAISE(const auto sink, PreviewSink::Make(target, parsed, row_count));
    ARROW_RETURN_NOT_OK(
        load.Write(target.table, parsed.partition, {sink.get(), nullptr, [&] { held.Release(); }}));
    return sink->Finish();
  });
}

}  // namespace headrace
