#include "headrace/transaction.h"

#include <utility>

#include "headrace/stream.h"
#include "metadata/manifest.h"
#include "metadata/prepared_change.h"
#include "operations/hidden_rows.h"

namespace headrace {

CommitSummary CommitSummary::Of(const std::vector<CommitMessage>& messages) {
  CommitSummary summary;
  for (const CommitMessage& message : messages) {
    summary.hidden_count += CountHiddenRecords(message.change_->files);
    for (const DataFile& file : message.new_files()) {
      if (RoleOfFile(file.file_name) == FileRole::kNormal) summary.row_count += file.row_count;
      summary.file_count += 1;
      summary.size_bytes += file.size_bytes;
    }
  }
  return summary;
}

Transaction::Transaction(BatchTableWrite writer, BatchTableCommit commit)
    : writer_(std::move(writer)), commit_(std::move(commit)) {}

Result<Transaction> Transaction::Begin(const BatchWriteBuilder& builder) {
  BatchWriteBuilder of_load = builder;
  of_load.WithPostponement(builder.postponement_.value_or(Postponement::kAsConfigured));
  ARROW_ASSIGN_OR_RAISE(BatchTableWrite writer, of_load.NewWrite());
  ARROW_ASSIGN_OR_RAISE(BatchTableCommit commit, builder.NewCommit());
  return Transaction(std::move(writer), std::move(commit));
}

template <typename Publish>
Result<CommitSummary> Transaction::CommitBy(const Publish& publish) {
  const Result<std::vector<CommitMessage>> messages = writer_.PrepareCommit();
  writer_.Abort();
  ARROW_RETURN_NOT_OK(messages);

  CommitSummary summary = CommitSummary::Of(*messages);
  if (const Status status = publish(*messages).Value(&summary.snapshot_id); !status.ok()) {
    if (KindOf(status) != ErrorKind::kCommitUnknown) {
      ARROW_WARN_NOT_OK(commit_.Abort(*messages), "Headrace left orphan files");
    }
    return status;
  }
  summary.replaced_partitions = commit_.replaced_partitions();
  return summary;
}

Result<CommitSummary> Transaction::Commit() {
  return CommitBy([&](const auto& messages) { return commit_.Commit(messages); });
}

Result<CommitSummary> Transaction::Commit(StreamTableCommit& stream, int64_t identifier) {
  return CommitBy([&](const auto& messages) {
    Result<std::optional<int64_t>> snapshot_id = stream.Commit(messages, identifier);
    if (snapshot_id.ok() && !snapshot_id->has_value())
      ARROW_WARN_NOT_OK(commit_.Abort(messages), "Headrace left orphan files");
    return snapshot_id;
  });
}

}  // namespace headrace
