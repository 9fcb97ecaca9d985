// The way from a writer to a snapshot, where it needs the writer, the committer and compaction
// together.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "commit/message_committer.h"
#include "headrace/partition_spec.h"
#include "write/writer_series.h"

namespace headrace {

Result<std::unique_ptr<WriterSeries>> OpenWriters(TablePtr table, WriteRequest request);

/// Finishes the files of a writer, and hands them over.
Result<NewChanges> PrepareMessages(WriterSeries& writers);

Result<std::unique_ptr<MessageCommitter>> OpenBatchCommitter(
    const TablePtr& table, std::optional<PartitionFilter> overwrite,
    InterruptCheck interrupt_check);

/// A commit user that no stream has had yet.
Result<std::string> NewCommitUser(const TableContext& table);

/// `user` is known to have no commit up to the snapshot `unused_until`.
Result<std::unique_ptr<MessageCommitter>> OpenStreamCommitter(const TablePtr& table,
                                                              const std::string& user,
                                                              const SnapshotRef& unused_until,
                                                              InterruptCheck interrupt_check);

/// Commits the messages, and then compacts those of their buckets that are due. Returns the id of
/// their snapshot. `on_snapshot` is told of it even if the compaction fails, and of the messages
/// that a rebase has put in the place of the given ones, if any.
Result<std::optional<int64_t>> CommitAndCompact(
    MessageCommitter& committer, const PreparedChanges& messages, int64_t identifier,
    const std::function<void(const Snapshot&, const NewChanges& rebased)>& on_snapshot);

/// Removes the rows of the partitions that match any of `partitions`.
Result<Snapshot> TruncatePartitions(MessageCommitter& committer,
                                    const std::vector<PartitionSpec>& partitions);

}  // namespace headrace
