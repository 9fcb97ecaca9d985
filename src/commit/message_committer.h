#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "commit/committer.h"
#include "commit/rebased_messages.h"
#include "metadata/partition_filter.h"
#include "metadata/prepared_change.h"

namespace headrace {

/// What a batch commit may replace.
struct OverwriteScope {
  /// Set if a commit of messages overwrites. It replaces these partitions at most.
  std::optional<PartitionFilter> partitions = {};
  /// The snapshot that the handle shows instead of the latest, if any. Only an overwrite or a
  /// truncation needs it, so only those fail if it could not be read.
  Result<std::optional<SnapshotFile>> shown = std::optional<SnapshotFile>();
};

/// What a commit of messages has published.
struct CommittedMessages {
  std::optional<Snapshot> snapshot;
  /// The messages that the snapshot has, if a rebase or new row ids make them differ from the given
  /// ones.
  NewChanges rebased = {};
};

/// Commits or aborts the messages that writers have prepared, and records in each message what has
/// become of its files. BatchTableCommit and StreamTableCommit state the contract.
class MessageCommitter {
 public:
  MessageCommitter(Committer committer, OverwriteScope overwrite, Rebaser rebaser)
      : committer_(std::move(committer)),
        overwrite_(std::move(overwrite)),
        rebaser_(std::move(rebaser)) {}

  const TableContext& table() const { return committer_.table(); }

  bool overwrites() const { return overwrite_.partitions.has_value(); }
  const std::vector<ReplacedPartition>& replaced_partitions() const {
    return committer_.replaced_partitions();
  }

  Result<CommittedMessages> Commit(const PreparedChanges& messages, int64_t identifier);
  Result<std::optional<Snapshot>> Truncate(const PartitionFilter& partitions);
  Status Abort(const PreparedChanges& messages) const;

 private:
  Result<TableChange> ChangeOf(const PreparedChanges& messages) const;
  Result<TableChange> Overwrite(const PreparedChanges& messages, PartitionTest replaced) const;
  Result<CommittedMessages> Publish(const TableChange& change, const PreparedChanges& messages,
                                    int64_t identifier);

  Committer committer_;
  OverwriteScope overwrite_;
  Rebaser rebaser_;
  bool is_used_up_ = false;  // A batch commit publishes once.
};

}  // namespace headrace
