// Turns users' rows into finished files that no snapshot names yet.
//
// Each layer holds the next, and has one job:
//
//   TableWriter    checks and conforms all rows of a call, before it accepts any
//   BlobDownloads  fetches the sources of their blobs side by side
//   RoutingWriter  finds each row's partition and bucket, and owns the files until the hand-over
//   BucketSet      copies rows into their buckets, within one MemoryBudget
//   BucketWriter   sends a bucket's rows to the worker pool in chunks, in their order
//   FileWriter     sorts, rolls, splits and encodes
//
// A writer is open, then preparing, then prepared or aborted. A call that is refused leaves it as
// it was. A failure after rows were accepted has lost some of them, so it is final. The writer
// reads the table once, when it opens, and names that snapshot as the base of its changes. It never
// commits.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>

#include "columns/conform.h"
#include "columns/key_normalizer.h"
#include "write/blob_downloads.h"
#include "write/routing_writer.h"
#include "write/row_kinds.h"
#include "write/single_rows.h"

namespace headrace {

/// The lifecycle of a writer, and the gate that users' rows pass: all of a call's input is checked
/// before any of it is accepted. TableWrite states the contract.
class TableWriter {
 public:
  /// Checks all that Open does, but for whether this process has a plugin for the format.
  static Status CheckTable(const TablePtr& table);

  static Result<std::unique_ptr<TableWriter>> Open(const TablePtr& table, WriteRequest request);

  TableWriter(const TableContext& table, std::unique_ptr<RoutingWriter> files,
              DefaultValues defaults, RowKinds kinds, KeyNormalizer keys, WriteRequest request);
  TableWriter(const TableWriter&) = delete;
  TableWriter& operator=(const TableWriter&) = delete;
  ~TableWriter() { Abort(); }

  /// Whether a call's rows are to be written, or are the keys of rows to delete.
  enum class Verb : uint8_t { kWrite, kDelete };

  /// Messages give the first row the number `first_row_number`.
  Status Write(const std::vector<const arrow::RecordBatch*>& batches, int64_t first_row_number = 0,
               Verb verb = Verb::kWrite);
  Status Write(arrow::RecordBatchReader& stream, Verb verb = Verb::kWrite);
  Status WriteRow(Value row, RowKind kind);

  /// Refuses what Write would, but accepts nothing. Returns the rows as a RoutedBatch has them.
  Result<arrow::RecordBatchVector> Rehearse(const arrow::RecordBatch& batch,
                                            int64_t first_row_number);

  const RowKinds& kinds() const { return kinds_; }
  /// Null without a primary key. Call it only while the writer is open.
  const MergeRules* rules() const { return files_->rules(); }

  /// True once accepted rows were lost. A refused batch does not set this.
  bool has_failed() const { return !failure_.ok(); }

  Result<NewChanges> Prepare();
  void Abort();

 private:
  enum class State : uint8_t { kOpen, kPreparing, kPrepared, kAborted };

  /// Part of a caller's batch that passed its checks.
  struct Step;

  Status CheckUsable(State latest_allowed) const;
  Result<std::vector<Step>> Check(const std::vector<const arrow::RecordBatch*>& batches,
                                  int64_t first_row_number, Verb verb);
  Result<RoutedBatch> Stage(const arrow::RecordBatch& batch, int64_t begin,
                            int64_t first_row_number, Verb verb);
  Result<RoutedBatch> TakeStaged(Step& step, Verb verb);
  Status Accept(std::vector<Step> steps, Verb verb);
  Status AcceptSingleRows();
  Status PassOn(RoutedBatch batch, int64_t first_row_number);

  /// Runs a part that loses rows if it fails. The writer then fails for good.
  template <typename Body>
  Status Irrevocably(const Body& body);

  DataType row_type_;
  DefaultValues defaults_;
  std::vector<RowLimits> limits_;  // For each column.

  RowKinds kinds_;
  KeyNormalizer keys_;
  BatchConformer conformer_;
  BatchConformer key_conformer_;  // Conforms the keys that are given to Delete.
  BlobDownloads downloads_;
  std::unique_ptr<RoutingWriter> files_;
  WriteRequest request_;
  SingleRows single_rows_;  // It points to the members above.
  bool has_blobs_;
  State state_ = State::kOpen;
  Status failure_;
  pid_t process_;
};

}  // namespace headrace
