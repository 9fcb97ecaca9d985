#include "cli/maintain.h"

#include <fmt/format.h>

#include "cli/cell_text.h"
#include "cli/output.h"
#include "cli/signals.h"

namespace headrace::cli {
namespace {

Status Describe(const CleanupSummary& summary, const std::string& snapshots, bool dry_run) {
  std::string text;
  for (const std::string& path : summary.paths) text += dry_run ? Printable(path) + "\n" : "";
  text += fmt::format("{} {}{} ({})\n", dry_run ? "Would delete" : "Deleted", snapshots,
                      Count(std::ssize(summary.paths), "file"), SizeText(summary.size_bytes));
  return dry_run ? Print(text) : Report(text);
}

}  // namespace

Status Compact(const Table& table) {
  ARROW_ASSIGN_OR_RAISE(const CompactionSummary summary,
                        table.Compact(CatchSignals("interrupted")));
  if (!summary.snapshot_id) return Report("Nothing to compact\n");
  return Report(fmt::format("Compacted {} into {} as snapshot {}\n",
                            Count(summary.removed_file_count, "file"), summary.added_file_count,
                            *summary.snapshot_id));
}

Status Expire(const Table& table, ExpireOptions options) {
  options.interrupt_check = CatchSignals("interrupted; `clean` deletes the files that this left");
  ARROW_ASSIGN_OR_RAISE(const CleanupSummary summary, table.ExpireSnapshots(options));
  return Describe(summary, Count(summary.snapshot_count, "snapshot") + " and ", options.dry_run);
}

Status Clean(const Table& table, CleanOptions options) {
  options.interrupt_check = CatchSignals("interrupted");
  ARROW_ASSIGN_OR_RAISE(const CleanupSummary summary, table.RemoveOrphanFiles(options));
  return Describe(summary, "", options.dry_run);
}

Status Verify(const Table& table) {
  ARROW_ASSIGN_OR_RAISE(const VerifyReport report, table.Verify(CatchSignals("interrupted")));
  for (const std::string& problem : report.problems)
    ARROW_RETURN_NOT_OK(Print(Printable(problem) + "\n"));
  const std::string files = Count(report.file_count, "file");
  if (report.problems.empty())
    return Print(fmt::format("Checked {}, and found no problem\n", files));
  return Status::Invalid("checked ", files, ", and found ",
                         Count(std::ssize(report.problems), "problem"));
}

}  // namespace headrace::cli
