#include "cli/maintain.h"

#include <map>

#include <fmt/format.h>

#include "cli/cell_text.h"
#include "cli/json.h"
#include "cli/listing.h"
#include "cli/output.h"
#include "cli/safe_text.h"
#include "cli/signals.h"

namespace headrace::cli {
namespace {

// A line for each reason, with the first path that stays for it.
std::string KeptText(const CleanupSummary& summary) {
  std::map<std::string_view, std::vector<std::string_view>> paths_by_reason;
  for (const auto& [path, reason] : summary.kept) paths_by_reason[reason].push_back(path);
  std::string text;
  for (const auto& [reason, paths] : paths_by_reason) {
    const std::string others =
        paths.size() > 1 ? " and " + Count(std::ssize(paths) - 1, "other") : "";
    text += fmt::format("Kept {}{}: {}\n", Printable(paths[0]), others, PrintableMessage(reason));
  }
  return text;
}

Json CompactionJson(const CompactionSummary& summary) {
  return {{"snapshot_id", OrNull(summary.snapshot_id)},
          {"removed_file_count", summary.removed_file_count},
          {"added_file_count", summary.added_file_count}};
}

// Empty if there was nothing to do.
std::string CompactionText(const CompactionSummary& summary, bool dry_run) {
  const std::string removed = Count(summary.removed_file_count, "file");
  if (dry_run) return summary.removed_file_count > 0 ? "Would compact " + removed + "\n" : "";
  if (!summary.snapshot_id) return "";
  return fmt::format("Compacted {} into {} as snapshot {}\n", removed, summary.added_file_count,
                     *summary.snapshot_id);
}

Json CleanupJson(const CleanupSummary& summary) {
  return {{"snapshot_count", summary.snapshot_count},
          {"changelog_count", summary.changelog_count},
          {"size_bytes", summary.size_bytes},
          {"paths", summary.paths},
          {"kept", summary.kept}};
}

// `history` is what has gone beside the files, such as "3 snapshots and ".
std::string CleanupText(const CleanupSummary& summary, const std::string& history, bool dry_run) {
  std::string text;
  for (const std::string& path : summary.paths) text += dry_run ? Printable(path) + "\n" : "";
  text += fmt::format("{} {}{} ({})\n", dry_run ? "Would delete" : "Deleted", history,
                      Count(std::ssize(summary.paths), "file"), SizeText(summary.size_bytes));
  return text + KeptText(summary);
}

std::string ExpiredHistoryText(const CleanupSummary& summary) {
  const int64_t changelog_count = summary.changelog_count;
  return Count(summary.snapshot_count, "snapshot") +
         (changelog_count > 0 ? ", " + Count(changelog_count, "changelog") : "") + " and ";
}

std::string MaintenanceText(const MaintenanceSummary& summary, bool dry_run) {
  const std::string_view expired = dry_run ? "Would expire" : "Expired";
  const CleanupSummary& cleanup = summary.cleanup;
  std::string text = NamesLine(dry_run ? "Would create" : "Created", "tag", summary.created_tags) +
                     NamesLine(expired, "partition", summary.expired_partitions) +
                     NamesLine("Found no time in", "partition", summary.undated_partitions) +
                     CompactionText(summary.compaction, dry_run) +
                     NamesLine(expired, "consumer", summary.expired_consumers) +
                     NamesLine(expired, "tag", summary.expired_tags);
  if (cleanup.snapshot_count > 0 || cleanup.changelog_count > 0 || !cleanup.paths.empty() ||
      !cleanup.kept.empty())
    text += CleanupText(cleanup, ExpiredHistoryText(cleanup), dry_run);
  return text.empty() ? "Nothing is due\n" : text;
}

Status DescribeCleanup(const CleanupSummary& summary, const std::string& history, bool dry_run,
                       bool as_json) {
  Json json = {{"dry_run", dry_run}};
  json.update(CleanupJson(summary));
  return Conclude(as_json ? JsonLine(json) : CleanupText(summary, history, dry_run), dry_run);
}

}  // namespace

Status Maintain(const Table& table, MaintainOptions options, bool as_json) {
  options.interrupt_check = CatchSignals("interrupted; `clean` deletes the files that this left");
  ARROW_ASSIGN_OR_RAISE(const MaintenanceSummary summary, table.Maintain(options));
  const bool dry_run = options.dry_run;
  const Json json = {{"dry_run", dry_run},
                     {"created_tags", summary.created_tags},
                     {"expired_partitions", summary.expired_partitions},
                     {"undated_partitions", summary.undated_partitions},
                     {"compaction", CompactionJson(summary.compaction)},
                     {"expired_consumers", summary.expired_consumers},
                     {"expired_tags", summary.expired_tags},
                     {"cleanup", CleanupJson(summary.cleanup)}};
  return Conclude(as_json ? JsonLine(json) : MaintenanceText(summary, dry_run), dry_run);
}

Status Compact(const Table& table, const CompactOptions& options, bool as_json) {
  ARROW_ASSIGN_OR_RAISE(const CompactionSummary summary,
                        table.Compact(options, CatchSignals("interrupted")));
  std::string text = CompactionText(summary, options.dry_run);
  if (text.empty()) text = "Nothing to compact\n";
  Json json = CompactionJson(summary);
  if (options.dry_run) json["dry_run"] = true;
  return Conclude(as_json ? JsonLine(json) : text, options.dry_run);
}

Status Expire(const Table& table, ExpireOptions options, bool as_json) {
  options.interrupt_check = CatchSignals("interrupted; `clean` deletes the files that this left");
  ARROW_ASSIGN_OR_RAISE(const CleanupSummary summary, table.ExpireSnapshots(options));
  return DescribeCleanup(summary, ExpiredHistoryText(summary), options.dry_run, as_json);
}

Status Clean(const Table& table, RemoveOrphanFilesOptions options, bool as_json) {
  options.interrupt_check = CatchSignals("interrupted");
  ARROW_ASSIGN_OR_RAISE(const CleanupSummary summary, table.RemoveOrphanFiles(options));
  return DescribeCleanup(summary, "", options.dry_run, as_json);
}

Result<bool> Verify(const Table& table, bool as_json) {
  ARROW_ASSIGN_OR_RAISE(const VerifyReport report, table.Verify(CatchSignals("interrupted")));
  std::string text;
  for (const std::string& problem : report.problems) text += Printable(problem) + "\n";
  for (const std::string& check : report.skipped) text += "Note: " + Printable(check) + "\n";
  text += fmt::format(
      "Checked {}, and found {}\n", Count(report.file_count, "file"),
      report.problems.empty() ? "no problem" : Count(std::ssize(report.problems), "problem"));
  ARROW_RETURN_NOT_OK(Print(as_json ? JsonLine({{"file_count", report.file_count},
                                                {"problems", report.problems},
                                                {"skipped", report.skipped}})
                                    : text));
  return report.problems.empty();
}

}  // namespace headrace::cli
