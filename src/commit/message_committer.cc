#include "commit/message_committer.h"

#include <algorithm>

#include "base/error.h"
#include "commit/conflicts/new_files_check.h"
#include "commit/message_changes.h"
#include "commit/message_checks.h"
#include "commit/new_files.h"
#include "commit/row_ids.h"

namespace headrace {

Result<CommittedMessages> MessageCommitter::Commit(const PreparedChanges& messages,
                                                   int64_t identifier) {
  ARROW_RETURN_NOT_OK(CheckBelongTo(table(), messages));
  ARROW_RETURN_NOT_OK(CheckFitTogether(
      messages, overwrite_.partitions ? Operation::kOverwrite : Operation::kAppend));
  ARROW_ASSIGN_OR_RAISE(const TableChange change, ChangeOf(messages));
  return Publish(change, messages, identifier);
}

Result<std::optional<Snapshot>> MessageCommitter::Truncate(const PartitionFilter& partitions) {
  ARROW_ASSIGN_OR_RAISE(const TableChange change,
                        Overwrite({}, PartitionsMatching(table(), partitions)));
  ARROW_ASSIGN_OR_RAISE(CommittedMessages committed, Publish(change, {}, kBatchIdentifier));
  return std::move(committed.snapshot);
}

Result<TableChange> MessageCommitter::ChangeOf(const PreparedChanges& messages) const {
  if (!overwrite_.partitions) return AppendOf(table(), messages);
  for (const PreparedChange* message : messages)
    ARROW_RETURN_NOT_OK(
        overwrite_.partitions->CheckMatches(table(), message->files.bucket.partition));
  if (!committer_.options().overwrites_dynamically || table().schema.partition_keys.empty())
    return Overwrite(messages, PartitionsMatching(table(), *overwrite_.partitions));
  // A dynamic overwrite replaces only the partitions that get rows.
  if (messages.empty()) return TableChange{Operation::kOverwrite};
  return Overwrite(messages, PartitionsOf(table(), messages));
}

Result<TableChange> MessageCommitter::Overwrite(const PreparedChanges& messages,
                                                PartitionTest replaced) const {
  ARROW_RETURN_NOT_OK(overwrite_.shown);
  return OverwriteOf(table(), messages, std::move(replaced), *overwrite_.shown);
}

Result<CommittedMessages> MessageCommitter::Publish(const TableChange& change,
                                                    const PreparedChanges& messages,
                                                    int64_t identifier) {
  if (is_used_up_)
    return Error(ErrorKind::kInvalidState, "a batch commit is used once; make a new one");
  RebasedMessages current(table(), messages, rebaser_);
  const auto keep_files = [&](PublishOutcome outcome) {
    is_used_up_ = !committer_.is_of_stream();
    current.Keep(outcome);
  };
  Committer::Rebase rebase;
  if (change.operation == Operation::kAppend)
    rebase = std::bind_front(&RebasedMessages::Rebase, &current);
  ARROW_ASSIGN_OR_RAISE(const std::optional<Snapshot> snapshot,
                        committer_.Commit(change, identifier, keep_files, rebase));
  is_used_up_ = !committer_.is_of_stream();
  if (!snapshot) return CommittedMessages();
  return CommittedMessages{snapshot, table().options.tracks_rows
                                         ? WithRowIds(messages, committer_.numbered_entries())
                                         : current.rebased()};
}

Status MessageCommitter::Abort(const PreparedChanges& messages) const {
  ARROW_RETURN_NOT_OK(CheckBelongTo(table(), messages));
  const auto may_be_published = [](const PreparedChange* message) {
    return message->fate->may_be_published.load();
  };
  if (std::ranges::any_of(messages, may_be_published)) {
    return Error(
        ErrorKind::kInvalidState,
        "cannot abort: the files are committed already, or their commit had an unknown outcome");
  }
  ARROW_RETURN_NOT_OK(Annotate(CheckFilesAreUnused(table(), FilesOf(messages), NewnessOf(messages)),
                               "cannot abort"));
  return DeletePreparedFiles(table(), messages);
}

}  // namespace headrace
