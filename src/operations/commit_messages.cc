#include "operations/commit_messages.h"

#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "commit/message_changes.h"
#include "maintenance/compaction/compaction.h"
#include "maintenance/compaction/overwrite_merge.h"
#include "maintenance/compaction/placement.h"
#include "maintenance/record_replay.h"
#include "operations/rebase.h"
#include "operations/upkeep/maintain.h"
#include "read/keyed_scan.h"
#include "read/table_view.h"

namespace headrace {

namespace {

// A later compaction would give the records that wait in a partition higher numbers than those that
// are now added to its real buckets, and older rows would replace newer ones.
Status PlaceOlderRecords(const TableContext& table, const PreparedChanges& messages) {
  if (table.options.bucket_mode != BucketMode::kPostponed) return Status::OK();
  std::set<std::string> partitions;
  for (const PreparedChange* message : messages) {
    const Bucket& bucket = message->files.bucket;
    if (bucket.number != kPostponedBucket) partitions.insert(bucket.partition_row);
  }
  if (partitions.empty()) return Status::OK();
  // A key that moves has records in two partitions, which must show together.
  const Result<CompactionSummary> placed = PlacePostponedRecords(
      table, table.options.crosses_partitions ? std::nullopt : std::optional(partitions), {});
  Status status = placed.ok() && placed->snapshot_id
                      ? CompactWhatReadersNeed(table, kBatchIdentifier)
                      : placed.status();
  // Whatever has become of those records, none of the messages is published.
  if (status.ok() || KindOf(status) != ErrorKind::kCommitUnknown) return status;
  return Error(ErrorKind::kStorage, "could not place the rows that were postponed before: {}",
               status.message());
}

std::unique_ptr<MessageCommitter> WithRebases(Committer committer, OverwriteScope overwrite,
                                              InterruptCheck interrupt_check) {
  return std::make_unique<MessageCommitter>(
      std::move(committer), std::move(overwrite),
      [check = std::move(interrupt_check)](const RebaseRequest& request) -> Result<NewChanges> {
        ARROW_RETURN_NOT_OK(PlaceOlderRecords(*request.messages[0]->files.table, request.messages));
        return RebaseMessages(request, check);
      });
}

}  // namespace

Result<std::unique_ptr<WriterSeries>> OpenWriters(TablePtr table, WriteRequest request) {
  request.scan_keys = ScanPrimaryKeys;
  return WriterSeries::Open(std::move(table), std::move(request));
}

Result<NewChanges> PrepareMessages(WriterSeries& writers) {
  ARROW_ASSIGN_OR_RAISE(NewChanges written, writers.Prepare());
  PendingChanges pending(std::move(written));
  ARROW_RETURN_NOT_OK(
      CatchExceptions([&] { return SpreadNewPartitions(pending.changes(), writers.request()); }));
  ARROW_RETURN_NOT_OK(MergeHiddenOverwrites(pending.changes()));
  return pending.Release();
}

Result<std::unique_ptr<MessageCommitter>> OpenBatchCommitter(
    const TablePtr& table, std::optional<PartitionFilter> overwrite,
    InterruptCheck interrupt_check) {
  ARROW_ASSIGN_OR_RAISE(Committer committer, Committer::Open(table, interrupt_check));
  return WithRebases(std::move(committer), {std::move(overwrite), PinnedSnapshot(*table)},
                     std::move(interrupt_check));
}

Result<std::string> NewCommitUser(const TableContext& table) {
  ARROW_ASSIGN_OR_RAISE(const CommitOptions options, table.options.commit);
  return options.user_prefix + table.environment.new_uuid();
}

Result<std::unique_ptr<MessageCommitter>> OpenStreamCommitter(const TablePtr& table,
                                                              const std::string& user,
                                                              const SnapshotRef& unused_until,
                                                              InterruptCheck interrupt_check) {
  if (user.empty() || !IsUtf8(user))
    return Error(ErrorKind::kInvalidArgument, "{} cannot be a commit user", Quote(user));
  ARROW_ASSIGN_OR_RAISE(StreamHistory history, StreamHistory::Open(*table, user, unused_until));
  ARROW_ASSIGN_OR_RAISE(Committer committer,
                        Committer::Open(table, interrupt_check, std::move(history)));
  return WithRebases(std::move(committer), {}, std::move(interrupt_check));
}

Result<std::optional<int64_t>> CommitAndCompact(
    MessageCommitter& committer, const PreparedChanges& messages, int64_t identifier,
    const std::function<void(const Snapshot&, const NewChanges&)>& on_snapshot) {
  const bool is_repeated = !messages.empty() && messages[0]->fate->may_be_published;
  if (!is_repeated && !committer.overwrites())
    ARROW_RETURN_NOT_OK(PlaceOlderRecords(committer.table(), messages));
  const Result<CommittedMessages> outcome =
      CatchExceptions([&] { return committer.Commit(messages, identifier); });
  // The first commit of these rows may have failed in a compaction that their readers need.
  const bool is_replay = outcome.ok() && !outcome->snapshot && identifier != kBatchIdentifier;
  if (is_replay || (is_repeated && !outcome.ok()))
    ARROW_RETURN_NOT_OK(CompactWhatReadersNeed(committer.table(), identifier));
  ARROW_RETURN_NOT_OK(outcome);
  const auto& [snapshot, rebased] = *outcome;
  if (!snapshot) return std::nullopt;

  const Status compacted = CompactAfterCommit(
      committer.table(), FilesOf(rebased.empty() ? messages : ViewsOf(rebased)), *snapshot);
  on_snapshot(*snapshot, rebased);
  ARROW_RETURN_NOT_OK(compacted);
  TendAfterCommit(committer.table(), *snapshot);
  return snapshot->id;
}

Result<Snapshot> TruncatePartitions(MessageCommitter& committer,
                                    const std::vector<PartitionSpec>& partitions) {
  ARROW_ASSIGN_OR_RAISE(const auto filter, PartitionFilter::Make(committer.table(), partitions));
  ARROW_ASSIGN_OR_RAISE(const std::optional<Snapshot> snapshot,
                        CatchExceptions([&] { return committer.Truncate(filter); }));
  TendAfterCommit(committer.table(), snapshot.value());
  return snapshot.value();
}

}  // namespace headrace
