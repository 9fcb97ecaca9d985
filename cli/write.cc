#include "cli/write.h"

#include <unistd.h>

#include <cmath>

#include <fmt/format.h>

#include "cli/cell_text.h"
#include "cli/progress_bar.h"
#include "cli/signals.h"

namespace headrace::cli {
namespace {

std::string Describe(const CommitSummary& summary, const std::string& table, bool deletes) {
  if (!summary.snapshot_id) return fmt::format("No rows to write to {}\n", table);
  return fmt::format("Wrote {} to {} as snapshot {} ({}, {})\n",
                     Count(summary.row_count, deletes ? "delete" : "row"), table,
                     *summary.snapshot_id, Count(summary.file_count, "file"),
                     SizeText(summary.size_bytes));
}

}  // namespace

Status Write(const WriteArguments& arguments) {
  ProgressBar bar;
  LoadOptions options = arguments.load;
  options.interrupt_check = CatchSignals("interrupted; nothing was committed");
  options.on_warning = [&](const std::string& warning) {
    bar.Clear();
    fmt::print(stderr, "headrace: warning: {}\n", warning);
  };
  const auto report = [&](const CommitSummary& summary) {
    return Report(Describe(summary, Printable(arguments.table), options.deletes));
  };
  if (arguments.reads_standard_input()) {
    PipeOptions pipe = {
        .commit_rows = arguments.commit_rows,
        .on_commit = [&](const CommitSummary& summary) { ARROW_UNUSED(report(summary)); }};
    if (arguments.commit_seconds)
      pipe.commit_millis = std::llround(*arguments.commit_seconds * 1000);
    return LoadPipe(arguments.table, STDIN_FILENO, options, pipe);
  }
  const auto show = [&](const LoadProgress& progress) { bar.Show(progress); };
  ARROW_ASSIGN_OR_RAISE(const CommitSummary summary,
                        arguments.blob_folder
                            ? LoadBlobs(arguments.table, *arguments.blob_folder, options, show)
                            : LoadFiles(arguments.table, arguments.files, options, show));
  bar.Clear();
  return report(summary);
}

}  // namespace headrace::cli
