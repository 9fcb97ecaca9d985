#include "cli/write.h"

#include <atomic>
#include <csignal>

#include <fmt/format.h>

#include "cli/cell_text.h"
#include "cli/output.h"
#include "cli/progress_bar.h"

namespace headrace::cli {
namespace {

std::atomic<bool> stop_requested = false;

// A second signal ends the process at once, in case cleaning up hangs.
void RequestStop(int signal) {
  stop_requested = true;
  std::signal(signal, SIG_DFL);
}

std::string Describe(const CommitSummary& summary, const std::string& table) {
  if (!summary.snapshot_id) return fmt::format("No rows to write to {}\n", table);
  return fmt::format("Wrote {} to {} as snapshot {} ({}, {})\n", Count(summary.row_count, "row"),
                     table, *summary.snapshot_id, Count(summary.file_count, "file"),
                     SizeText(summary.size_bytes));
}

}  // namespace

Status Write(const WriteArguments& arguments) {
  std::signal(SIGINT, RequestStop);
  std::signal(SIGTERM, RequestStop);

  ProgressBar bar;
  LoadOptions options = arguments.load;
  for (const std::string& option : arguments.options) {
    const size_t equals = option.find('=', 1);
    options.options[option.substr(0, equals)] = option.substr(equals + 1);
  }
  options.interrupt_check = [] {
    return stop_requested ? Status::Cancelled("interrupted; nothing was committed") : Status::OK();
  };
  options.on_warning = [&](const std::string& warning) {
    bar.Clear();
    fmt::print(stderr, "headrace: warning: {}\n", warning);
  };
  const auto show = [&](const LoadProgress& progress) { bar.Show(progress); };
  ARROW_ASSIGN_OR_RAISE(const CommitSummary summary,
                        arguments.blob_folder
                            ? LoadBlobs(arguments.table, *arguments.blob_folder, options, show)
                            : LoadFiles(arguments.table, arguments.files, options, show));
  bar.Clear();
  // The rows are committed, and an exit code that denied it would invite a second load.
  std::signal(SIGPIPE, SIG_IGN);
  ARROW_UNUSED(Print(Describe(summary, Printable(arguments.table))));
  return Status::OK();
}

}  // namespace headrace::cli
