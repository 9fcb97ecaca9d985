// The commits of a load that works through its input record by record.
//
// The caller writes the rows of some records, and then says that it is done with those records.
// Only then may a commit follow, so each commit ends between two records, at a known position. With
// a commit user that position is stored, and a later run first skips the records up to it.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "ingest/held_warnings.h"
#include "ingest/input_position.h"
#include "ingest/load.h"
#include "ingest/row_feed.h"

namespace headrace {

class CommitSeries final : public RowSink {
 public:
  /// The options must outlive this. If `follow` has no limit, there is only the commit of Finish.
  CommitSeries(std::string_view location, const LoadOptions& options, const FileOptions& files,
               FollowOptions follow);

  /// Finds out whether the table exists, and how far an earlier run has come.
  Status Start();
  bool is_table_missing() const { return is_table_missing_; }

  /// Opens the table as OpenForLoad does. Call it again for columns that come midway, and it first
  /// commits what was written without them.
  Status OpenTable(const DescribeInput& describe);
  /// Null until the table is open. A commit may replace it.
  const Table* table() const { return table_ ? &*table_ : nullptr; }

  /// The latest snapshot's rows, whatever the options choose. Nothing if there is no snapshot.
  Result<std::optional<Table>> CommittedTable() const;

  /// The rejects of a run that is resumed are kept. Returns null if none are collected.
  Result<Rejects*> OpenRejects();

  /// How many more records an earlier run has committed. Give those to Skip, and write none of
  /// them.
  int64_t count_to_skip() const;
  /// At the last of them, it fails if they are not the records of that run.
  Status Skip(std::string_view record);

  Status Write(const arrow::RecordBatch& rows, int64_t row_number) override;
  Status Delete(const arrow::RecordBatch& keys);
  /// Deletes each row of a table with a primary key, committed or not.
  Status DeleteAll();
  Status OnDone(std::span<const std::string_view> records, bool are_written) override;
  bool has_failed() const override { return has_failed_; }
  int64_t room() const override;

  /// Starts the wait for the next commit, unless it has begun.
  void NoteArrival();
  bool has_arrivals() const { return first_arrival_.has_value(); }
  bool HasWaitedEnough() const;
  Status CommitIfDue();

  /// Commits the rest. Unless the input `was_stopped`, it must have reached the earlier position.
  Status Finish(bool was_stopped);

  /// Adds to an error how many records, which are called `noun`, this run has committed.
  Status WithProgress(const Status& status, std::string_view noun) const;

 private:
  Status Accept(const arrow::RecordBatch& rows, int64_t row_number, bool deletes);
  Status Commit();
  Result<CommitSummary> CommitAtPosition(Transaction& transaction);
  Status OtherInput(std::string_view fault) const;

  const LoadOptions* options_;
  const FileOptions* files_;
  FollowOptions follow_;
  LoadDestination destination_;
  HeldWarnings held_warnings_{*options_};

  bool is_table_missing_ = false;
  std::optional<Table> table_;
  std::unique_ptr<Rejects> rejects_;
  std::unique_ptr<Transaction> transaction_;  // Null until rows are written after a commit.
  bool has_failed_ = false;

  // These two stay at the start unless there is a commit user.
  InputPosition position_;
  InputPosition committed_position_;

  // When the oldest record that is not committed came.
  std::optional<std::chrono::steady_clock::time_point> first_arrival_;
  int64_t written_count_ = 0;  // The records that were written since the last commit.
  int64_t committed_count_ = 0;
  bool has_reported_ = false;
};

}  // namespace headrace
