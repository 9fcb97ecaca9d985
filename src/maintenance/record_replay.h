#pragma once

#include <memory>
#include <vector>

#include "metadata/prepared_change.h"
#include "read/record_scan.h"
#include "write/routing_writer.h"

namespace headrace {

/// Writes records that are in files already once more, as if they arrived now: they get new
/// sequence numbers, and the buckets that the request's snapshot gives them. A rebase does that
/// with its own files, and a compaction with postponed ones.
class RecordReplay {
 public:
  /// `request` must have a `replay`. The files that are replayed may be of older schemas.
  static Result<std::unique_ptr<RecordReplay>> Open(const TablePtr& table,
                                                    const WriteRequest& request);

  /// Adds all records of some files of one bucket, in that order.
  Status AddFiles(const Bucket& bucket, const std::vector<DataFileMeta>& files);
  /// Adds the records of messages. Those of one bucket must follow each other in a stream, and are
  /// put in that order.
  Status AddMessages(PreparedChanges messages);
  /// The files are then the caller's to delete.
  Result<NewChanges> Finish();

 private:
  Status AddAcrossPartitions(const PreparedChanges& messages);
  Status Add(const BatchPtr& records);

  TableView view_;
  StoredSchemas stored_schemas_;
  std::unique_ptr<RoutingWriter> writer_;
  std::vector<RowLimits> limits_;
  std::shared_ptr<arrow::Schema> schema_;  // That of the writer's batches.
  InterruptCheck interrupt_check_;
  bool crosses_partitions_ = false;
};

/// Owns the files of changes that are in no message yet, and deletes them unless released.
class PendingChanges {
 public:
  explicit PendingChanges(NewChanges changes = {}) : changes_(std::move(changes)) {}
  PendingChanges(const PendingChanges&) = delete;
  PendingChanges& operator=(const PendingChanges&) = delete;
  ~PendingChanges();

  NewChanges& changes() { return changes_; }
  NewChanges Release() noexcept { return std::exchange(changes_, {}); }

 private:
  NewChanges changes_;
};

}  // namespace headrace
