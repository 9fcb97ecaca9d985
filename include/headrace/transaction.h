#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "headrace/error.h"
#include "headrace/write.h"

namespace headrace {

class StreamTableCommit;

/// What a commit added, and what it replaced.
struct CommitSummary {
  /// What a commit of `messages` would add. It has no snapshot id, and replaces nothing.
  static CommitSummary Of(const std::vector<CommitMessage>& messages);

  /// Absent if there was nothing to publish.
  std::optional<int64_t> snapshot_id;
  int64_t row_count = 0;
  int64_t file_count = 0;
  int64_t size_bytes = 0;
  /// Rows of a load that went to FileOptions::rejects_path instead.
  int64_t rejected_count = 0;
  /// Rows among `row_count` that the table's options hide from readers until it is compacted.
  int64_t hidden_count = 0;
  /// The partitions whose rows an overwrite has replaced, by name.
  std::vector<ReplacedPartition> replaced_partitions = {};
};

/// A writer and its commit: one snapshot, or nothing and no files.
class Transaction {
 public:
  static Result<Transaction> Begin(const BatchWriteBuilder& builder);

  /// The writer that takes the rows. Do not call its PrepareCommit, which Commit does.
  BatchTableWrite& writer() { return writer_; }

  /// Ends the transaction. On failure its files are deleted, unless the outcome is unknown.
  Result<CommitSummary> Commit();
  /// The same as a commit of `stream`, for a transaction that appends. The files of a replay are
  /// deleted, and its summary has no snapshot id.
  Result<CommitSummary> Commit(StreamTableCommit& stream, int64_t identifier);

  /// Ends the transaction and deletes its files, as destroying it does.
  void Abort() { writer_.Abort(); }

 private:
  Transaction(BatchTableWrite writer, BatchTableCommit commit);

  template <typename Publish>
  Result<CommitSummary> CommitBy(const Publish& publish);

  BatchTableWrite writer_;
  BatchTableCommit commit_;
};

}  // namespace headrace
