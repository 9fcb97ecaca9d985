// The public TableCommit and BatchTableCommit.

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "headrace/write.h"
#include "operations/commit_messages.h"

namespace headrace {

TableCommit::TableCommit(std::unique_ptr<MessageCommitter> committer)
    : committer_(std::move(committer)) {}
TableCommit::TableCommit(TableCommit&&) noexcept = default;
TableCommit& TableCommit::operator=(TableCommit&&) noexcept = default;
TableCommit::~TableCommit() = default;

PreparedChanges TableCommit::Unwrap(const std::vector<CommitMessage>& messages) {
  PreparedChanges changes;
  changes.reserve(messages.size());
  for (const CommitMessage& message : messages) changes.push_back(message.change_.get());
  return changes;
}

void TableCommit::AddCallback(CommitCallback callback) {
  callbacks_.push_back(std::move(callback));
}

Result<std::optional<int64_t>> TableCommit::Publish(const std::vector<CommitMessage>& messages,
                                                    int64_t identifier) {
  const auto tell = [&](const Snapshot& snapshot, const NewChanges& rebased) {
    const std::vector<CommitMessage> others = CommitMessage::Of(rebased);
    for (const CommitCallback& callback : callbacks_)
      callback(snapshot, rebased.empty() ? messages : others);
  };
  return CommitAndCompact(*committer_, Unwrap(messages), identifier, tell);
}

Result<std::optional<int64_t>> TableCommit::Truncate(const std::vector<PartitionSpec>& partitions) {
  ARROW_ASSIGN_OR_RAISE(const Snapshot snapshot, TruncatePartitions(*committer_, partitions));
  for (const CommitCallback& callback : callbacks_) callback(snapshot, {});
  return snapshot.id;
}

Status TableCommit::Abort(const std::vector<CommitMessage>& messages) {
  return CatchExceptions([&] { return committer_->Abort(Unwrap(messages)); });
}

const std::vector<ReplacedPartition>& TableCommit::replaced_partitions() const {
  return committer_->replaced_partitions();
}

BatchTableCommit::BatchTableCommit(std::unique_ptr<MessageCommitter> committer)
    : TableCommit(std::move(committer)) {}

Result<std::optional<int64_t>> BatchTableCommit::Commit(
    const std::vector<CommitMessage>& messages) {
  return Publish(messages, kBatchIdentifier);
}

Result<std::optional<int64_t>> BatchTableCommit::TruncateTable() {
  return Truncate({PartitionSpec()});
}

Result<std::optional<int64_t>> BatchTableCommit::TruncatePartitions(
    const std::vector<PartitionSpec>& partitions) {
  if (partitions.empty() ||
      std::ranges::any_of(partitions, [](const PartitionSpec& spec) { return spec.empty(); })) {
    return Error(ErrorKind::kInvalidArgument,
                 "each partition to remove must name a partition key, and there must be one");
  }
  return Truncate(partitions);
}

}  // namespace headrace
