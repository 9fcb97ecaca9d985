#include "operations/edit/apply_edit.h"

#include <algorithm>
#include <optional>
#include <variant>

#include "base/error.h"
#include "base/log.h"
#include "commit/retry_policy.h"
#include "maintenance/record_replay.h"
#include "operations/commit_messages.h"
#include "read/table_view.h"

namespace headrace {

Result<EditSummary> CommitEdit(const TablePtr& table, const PreparedEdit& prepared,
                               const InterruptCheck& interrupt_check) {
  EditSummary summary = prepared.counts;
  if (prepared.changes.empty()) return summary;
  PendingChanges pending(prepared.changes);
  ARROW_ASSIGN_OR_RAISE(const auto committer,
                        OpenBatchCommitter(table, std::nullopt, interrupt_check));
  const Status status = CommitAndCompact(*committer, ViewsOf(prepared.changes), kBatchIdentifier,
                                         [](const Snapshot&, const NewChanges&) {})
                            .Value(&summary.snapshot_id);
  if (prepared.changes[0]->fate->may_be_published) pending.Release();
  ARROW_RETURN_NOT_OK(status);
  return summary;
}

Result<EditSummary> ApplyEdit(const TablePtr& table, const RowEdit& edit,
                              const InterruptCheck& interrupt_check) {
  // Each attempt may rewrite much of the table.
  constexpr int64_t kMaxRetries = 10;
  ARROW_ASSIGN_OR_RAISE(CommitOptions options, table->options.commit);
  ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> pinned, PinnedSnapshot(*table));
  const auto* update = std::get_if<UpdateRows>(&edit);
  const bool may_repeat = !pinned && (update == nullptr || !update->computed);
  options.max_retries = may_repeat ? std::min(options.max_retries, kMaxRetries) : 0;
  RetryPolicy retries(options, *table->environment.clock, interrupt_check);
  const Stopwatch stopwatch;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const PreparedEdit prepared,
                          PrepareEdit(*table, edit,
                                      {.interrupt_check = interrupt_check,
                                       .postponement = Postponement::kAsConfigured}));
    Result<EditSummary> summary = CommitEdit(table, prepared, interrupt_check);
    if (summary.ok()) {
      Log(LogLevel::kInfo, "Deleted {}, updated {} and inserted {} rows of {} in {}",
          summary->deleted_count, summary->updated_count, summary->inserted_count,
          table->branch_directory(), stopwatch.Elapsed());
    }
    if (summary.ok() || KindOf(summary.status()) != ErrorKind::kCommitConflict) return summary;
    if (const Status waited = retries.WaitForNextAttempt(); !waited.ok())
      return KindOf(waited) == ErrorKind::kCommitConflict ? summary.status() : waited;
    Log(LogLevel::kInfo, "Making the change again, since {}", summary.status().message());
  }
}

}  // namespace headrace
