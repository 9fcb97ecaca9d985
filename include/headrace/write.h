#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/blob.h"
#include "headrace/commit_message.h"
#include "headrace/error.h"
#include "headrace/row_kind.h"
#include "headrace/value.h"

namespace headrace {

class BatchTableUpdate;
class Committer;
class TableWriter;
struct TableContext;

/// Turns rows into data files. It owns those files until PrepareCommit succeeds, and deletes them
/// if it is aborted or destroyed before that. One thread may use it at a time.
///
/// Columns match by name, and values are cast where that loses nothing. Input refused as
/// kInvalidData leaves the writer as it was, but for a stream, as noted below. After a failure
/// that loses rows, the writer keeps returning that error and can only be aborted.
///
/// Once a call returns, the writer needs neither its input nor what descriptors in that name.
class BatchTableWrite {
 public:
  BatchTableWrite(BatchTableWrite&&) noexcept;
  BatchTableWrite& operator=(BatchTableWrite&&) noexcept;
  ~BatchTableWrite();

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

  /// Finishes every file and hands them all over. This succeeds once. After a failure no more rows
  /// are taken, and another call does only what is left.
  Result<std::vector<CommitMessage>> PrepareCommit();

  /// Deletes the files that were not handed over, and closes the writer.
  void Abort();

 private:
  friend class BatchWriteBuilder;
  friend struct TableAccess;
  explicit BatchTableWrite(std::unique_ptr<TableWriter> writer);

  std::unique_ptr<TableWriter> writer_;
};

/// Publishes the files of any number of writers as one snapshot.
class BatchTableCommit {
 public:
  BatchTableCommit(BatchTableCommit&&) noexcept;
  BatchTableCommit& operator=(BatchTableCommit&&) noexcept;
  ~BatchTableCommit();

  /// Returns the id of the new snapshot once it is durable, or nothing if there was nothing to
  /// publish. This succeeds once. After any error but kCommitUnknown no row is published, and
  /// the messages may be committed again or aborted.
  ///
  /// In a table with a primary key, a second snapshot may follow that compacts the new files.
  Result<std::optional<int64_t>> Commit(const std::vector<CommitMessage>& messages);

  /// Deletes the files of `messages`. Refused if any of them is, or may be, in a snapshot.
  Status Abort(const std::vector<CommitMessage>& messages);

 private:
  friend class BatchWriteBuilder;
  explicit BatchTableCommit(std::unique_ptr<Committer> committer);
  static std::vector<const BucketIncrement*> Unwrap(const std::vector<CommitMessage>& messages);

  std::unique_ptr<Committer> committer_;
};

/// Makes writers and committers that belong together.
class BatchWriteBuilder {
 public:
  /// Replace rather than append: the partitions that get new rows, or the whole table if it is
  /// unpartitioned or `dynamic-partition-overwrite` is false.
  BatchWriteBuilder& Overwrite();

  BatchWriteBuilder& WithInterruptCheck(InterruptCheck check);

  /// Writers take only these columns, and rows by position in this order. The rest are null, or
  /// have their default. With data evolution the nulls are not stored, so an update can add them.
  BatchWriteBuilder& WithWriteType(std::vector<std::string> columns);

  /// Blob files are then the user's: they are committed as usual, but no abort deletes them.
  BatchWriteBuilder& WithBlobConsumer(BlobConsumer consumer);

  /// Fails, naming it, if the table has an option or type that Headrace cannot honour.
  Result<BatchTableWrite> NewWrite() const;
  Result<BatchTableCommit> NewCommit() const;
  /// For a table with data evolution.
  Result<BatchTableUpdate> NewUpdate() const;

 private:
  friend class BatchTableUpdate;
  friend class Table;
  explicit BatchWriteBuilder(std::shared_ptr<const TableContext> table);

  std::shared_ptr<const TableContext> table_;
  bool overwrite_ = false;
  InterruptCheck interrupt_check_;
  std::optional<std::vector<std::string>> write_type_;
  BlobConsumer consumer_;
};

/// Changes some columns of rows that a table has, and rewrites no other column.
class BatchTableUpdate {
 public:
  /// Changes these columns, and disregards any others of the input. By default it changes all.
  BatchTableUpdate& WithUpdateType(std::vector<std::string> columns);

  /// Each row of `batches` has the `_ROW_ID` of the row to change, as a read gives it. Writes all
  /// of the files or leaves none. Committing them fails with kCommitConflict if others have
  /// meanwhile updated one of the columns in the same files, or have replaced those files.
  Result<std::vector<CommitMessage>> UpdateByRowId(const arrow::RecordBatchVector& batches) const;

 private:
  friend class BatchWriteBuilder;
  explicit BatchTableUpdate(BatchWriteBuilder builder);

  BatchWriteBuilder builder_;
  std::optional<std::vector<std::string>> columns_;
};

}  // namespace headrace
