#include "cli/write.h"

#include <atomic>
#include <csignal>

#include <fmt/format.h>
#include <headrace/table.h>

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

InterruptCheck CatchSignals() {
  std::signal(SIGINT, RequestStop);
  std::signal(SIGTERM, RequestStop);
  return [] {
    return stop_requested ? Status::Cancelled("interrupted; nothing was committed") : Status::OK();
  };
}

// The snapshot is published, and an exit code that denied it would invite a second load.
Status Report(const std::string& text) {
  std::signal(SIGPIPE, SIG_IGN);
  ARROW_UNUSED(Print(text));
  return Status::OK();
}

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
  for (const std::string& option : arguments.options) {
    const size_t equals = option.find('=', 1);
    options.options[option.substr(0, equals)] = option.substr(equals + 1);
  }
  options.interrupt_check = CatchSignals();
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
  return Report(Describe(summary, Printable(arguments.table), options.deletes));
}

Status Compact(const std::string& location) {
  ARROW_ASSIGN_OR_RAISE(const Table table, Table::Open(location));
  ARROW_ASSIGN_OR_RAISE(const CompactionSummary summary, table.Compact(CatchSignals()));
  if (!summary.snapshot_id)
    return Report(fmt::format("Nothing to compact in {}\n", Printable(location)));
  return Report(fmt::format("Compacted {} of {} into {} as snapshot {}\n",
                            Count(summary.removed_file_count, "file"), Printable(location),
                            summary.added_file_count, *summary.snapshot_id));
}

}  // namespace headrace::cli
