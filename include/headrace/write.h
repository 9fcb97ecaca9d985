#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/blob.h"
#include "headrace/commit_message.h"
#include "headrace/edit.h"
#include "headrace/error.h"
#include "headrace/partition.h"
#include "headrace/partition_spec.h"
#include "headrace/postponement.h"
#include "headrace/row_edit.h"
#include "headrace/row_kind.h"
#include "headrace/sharding.h"
#include "headrace/snapshot.h"
#include "headrace/value.h"

namespace headrace {

class BatchTableUpdate;
class MessageCommitter;
class WriterSeries;
struct TableContext;
struct WriteRequest;

/// Is told a snapshot once it is durable, and the messages in it, on the thread that commits.
using CommitCallback = std::function<void(const Snapshot&, const std::vector<CommitMessage>&)>;

/// Turns rows into data files. It owns those files until PrepareCommit succeeds, and deletes them
/// if it is aborted or destroyed before that. One thread may use it at a time.
///
/// Columns match by name, and values are cast where that loses nothing. Input refused as
/// kInvalidData leaves the writer as it was, but for a stream, as noted below. After a failure
/// that loses rows, the writer keeps returning that error and can only be aborted.
///
/// Once a call returns, the writer needs neither its input nor what descriptors in that name.
class TableWrite {
 public:
  TableWrite(TableWrite&&) noexcept;
  TableWrite& operator=(TableWrite&&) noexcept;
  ~TableWrite();

  /// Accepts all of the rows or none of them.
  Status Write(const arrow::RecordBatch& batch);
  Status Write(const arrow::RecordBatchVector& batches);

  /// Consumes `stream` as it goes. If the stream fails or is refused after some of its rows were
  /// accepted, those cannot be taken back, so the writer fails for good.
  Status Write(arrow::RecordBatchReader& stream);

  /// Writes one row: a List with a value for each column, or Entries keyed by column name.
  Status WriteRow(Value row, RowKind kind = RowKind::kInsert);

  /// Deletes the rows that have these primary keys, in order with the other calls. Other columns
  /// may be left out, but for those that say which row is newer. As Write in all else.
  Status Delete(const arrow::RecordBatchVector& keys);
  Status Delete(arrow::RecordBatchReader& keys);

  /// Deletes the files that were not handed over, and closes the writer.
  void Abort();

 protected:
  explicit TableWrite(std::unique_ptr<WriterSeries> writers);
  Result<std::vector<CommitMessage>> Prepare();

 private:
  friend struct TableAccess;
  std::unique_ptr<WriterSeries> writers_;
};

class BatchTableWrite : public TableWrite {
 public:
  /// Finishes every file and hands them all over. It succeeds only once. After a failure the writer
  /// takes no more rows, and calling it again does only what is left.
  Result<std::vector<CommitMessage>> PrepareCommit() { return Prepare(); }

 private:
  friend class BatchWriteBuilder;
  explicit BatchTableWrite(std::unique_ptr<WriterSeries> writers);
};

/// Publishes the files of any number of writers as one snapshot.
class TableCommit {
 public:
  TableCommit(TableCommit&&) noexcept;
  TableCommit& operator=(TableCommit&&) noexcept;
  ~TableCommit();

  /// The callback is not called for a replay, nor for a compaction's snapshot. If the rows were
  /// written again, it gets messages with the files that were committed.
  void AddCallback(CommitCallback callback);

  /// Deletes the files of `messages`. Refused if any of them is, or may be, in a snapshot.
  Status Abort(const std::vector<CommitMessage>& messages);

  /// The partitions whose files the snapshot of an overwrite or a truncation has removed, by name.
  const std::vector<ReplacedPartition>& replaced_partitions() const;

 protected:
  explicit TableCommit(std::unique_ptr<MessageCommitter> committer);
  Result<std::optional<int64_t>> Publish(const std::vector<CommitMessage>& messages,
                                         int64_t identifier);
  Result<std::optional<int64_t>> Truncate(const std::vector<PartitionSpec>& partitions);

 private:
  static std::vector<const PreparedChange*> Unwrap(const std::vector<CommitMessage>& messages);

  std::unique_ptr<MessageCommitter> committer_;
  std::vector<CommitCallback> callbacks_;
};

/// Commits one batch. After Commit or a truncation has succeeded, the committer is used up.
class BatchTableCommit : public TableCommit {
 public:
  /// Returns the id of the new snapshot once it is durable, or nothing if there was nothing to
  /// publish. After any error but kCommitUnknown no row is published, and
  /// the messages may be committed again or aborted.
  ///
  /// In a table with a primary key, the rows are written again first if others have committed to
  /// their buckets since the writer opened. A second snapshot may follow that compacts the new
  /// files.
  Result<std::optional<int64_t>> Commit(const std::vector<CommitMessage>& messages);

  /// The two truncations remove rows by a new snapshot. The files stay until the older snapshots
  /// expire.
  Result<std::optional<int64_t>> TruncateTable();
  Result<std::optional<int64_t>> TruncatePartitions(const std::vector<PartitionSpec>& partitions);

 private:
  friend class BatchWriteBuilder;
  explicit BatchTableCommit(std::unique_ptr<MessageCommitter> committer);
};

/// Makes writers and committers that belong together.
class BatchWriteBuilder {
 public:
  /// Replace rather than append: the partitions that get new rows or, if the table is unpartitioned
  /// or `dynamic-partition-overwrite` is false, all of `partition`. Either way a row outside that
  /// is refused. If the table is pinned to a snapshot or tag, the commit is a conflict once others
  /// have changed what it would replace.
  BatchWriteBuilder& Overwrite(PartitionSpec partition = {});

  /// Writers refuse a row outside `partition`. This takes the place of what Overwrite was given.
  BatchWriteBuilder& Within(PartitionSpec partition);

  BatchWriteBuilder& WithInterruptCheck(InterruptCheck check);

  /// Writers take only these columns, and rows by position in this order. The rest are null, or
  /// have their default. With data evolution the nulls are not stored, so an update can add them.
  BatchWriteBuilder& WithWriteType(std::vector<std::string> columns);

  /// Tells `consumer` where each blob is written. Blob files then belong to the user: they are
  /// committed as usual, but no abort deletes them.
  BatchWriteBuilder& WithBlobConsumer(BlobConsumer consumer);

  /// Says where writers put the rows of a table whose buckets are postponed. By default they go to
  /// the postponed bucket, and in a Transaction to where the table's options say.
  BatchWriteBuilder& WithPostponement(Postponement postponement);

  /// Fails if the table has an option or type that Headrace cannot honour, and names it.
  Result<BatchTableWrite> NewWrite() const;
  Result<BatchTableCommit> NewCommit() const;
  /// For deleting, updating and merging rows in steps: first the files, and then their commit.
  Result<BatchTableUpdate> NewUpdate() const;

  /// For several writers of a table with buckets: plan once, send each row to the shard that a
  /// finder names, and commit the messages of all shards together. The plan has fewer shards if the
  /// table has fewer buckets. The writer of a shard refuses the rows of others.
  Result<Sharding> PlanShards(int32_t max_count) const;
  Result<ShardFinder> NewShardFinder(const Sharding& sharding) const;
  Result<BatchTableWrite> NewShardWrite(const Sharding& sharding, int32_t shard) const;
  ShardingNeed sharding_need() const;

  /// A committer for the process that gathers a cluster's messages. Compaction would bring every
  /// row through that process, so it is left out unless the table's readers need it: for the rows,
  /// or for the changelog.
  Result<BatchTableCommit> NewDriverCommit() const;

 private:
  friend class BatchTableUpdate;
  friend class StreamWriteBuilder;
  friend class Table;
  friend class Transaction;
  explicit BatchWriteBuilder(std::shared_ptr<const TableContext> table);
  Result<WriteRequest> MakeRequest() const;

  std::shared_ptr<const TableContext> table_;
  bool overwrites_ = false;
  PartitionSpec partition_;
  InterruptCheck interrupt_check_;
  std::optional<std::vector<std::string>> write_type_;
  BlobConsumer consumer_;
  std::optional<Postponement> postponement_;
};

/// Changes rows that a table has. Each call writes all of its files or leaves none, and goes by the
/// rows that are committed, or by the snapshot or tag to which the table is pinned. Its messages
/// must be committed together. That fails with kCommitConflict if it would undo what others have
/// done since.
class BatchTableUpdate {
 public:
  /// Updates by row id change these columns, and disregard any others of their input. By default
  /// they change all that it has.
  BatchTableUpdate& WithUpdateType(std::vector<std::string> columns);

  /// Writes the files that RowEditor::Apply would commit.
  Result<std::vector<CommitMessage>> Prepare(const RowEdit& edit) const;

  /// Rewrites some columns of a table with data evolution, and no other. Each row of `batches` has
  /// the `_ROW_ID` of the row to change, as a read gives it.
  Result<std::vector<CommitMessage>> UpdateByRowId(const arrow::RecordBatchVector& batches) const;

  /// The same, with one batch in memory at a time. The batches must come in the order of a read, or
  /// else have the rows of different files.
  Result<std::vector<CommitMessage>> UpdateByRowId(arrow::RecordBatchReader& stream) const;

  /// The same for many workers, of which this is number `shard`, from 0. Each gets whole files.
  Result<ShardUpdate> NewShardUpdate(int32_t shard, int32_t shard_count) const;

 private:
  friend class BatchWriteBuilder;
  explicit BatchTableUpdate(BatchWriteBuilder builder);

  BatchWriteBuilder builder_;
  std::optional<std::vector<std::string>> columns_;
};

}  // namespace headrace
