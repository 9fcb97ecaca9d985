// Following a table's changes, one snapshot after another.
//
// Each change is a row with a kind: `+I` adds a row, `-D` takes one away, and `-U` and then `+U`
// replace one. A keyed table without a changelog gives upserts instead, as it does to Java's
// streaming jobs: `+I` also replaces the row of its key, and a `-D` may have only the key. Applied
// in their order, the changes give the table's rows. docs/changes.md has the details.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/error.h"
#include "headrace/predicate.h"
#include "headrace/read.h"
#include "headrace/snapshot.h"

namespace headrace {

class Follower;
class TableWrite;

/// What one snapshot has changed.
struct Changes {
  Snapshot snapshot;
  /// The stream starts here, so the splits have all rows of the snapshot, each as `+I`.
  bool has_all_rows = false;
  /// Each `-D` has the whole old row. Among upserts it may have only the key.
  bool has_whole_deletes = false;
  /// For ChangeStream::Read, in this order. They may turn out to give no row.
  std::vector<Split> splits = {};
};

/// A position in a table's history, which moves on as changes are taken. Copies share it.
///
/// It never skips a change. If it would have to, Next fails and the position stays: with
/// kSnapshotNotFound if a snapshot that it needs has expired, and with kInvalidState if one that it
/// has given was rolled back, or if the table's columns are no longer those of the handle.
class ChangeStream {
 public:
  /// The next snapshot that may have changed rows. Nothing if there is none yet, or the stream has
  /// ended. It never waits.
  Result<std::optional<Changes>> Next();

  /// Streams the rows of splits that Next gave, with a first column `_row_kind`.
  Result<std::shared_ptr<arrow::RecordBatchReader>> Read(const std::vector<Split>& splits) const;

  /// Streams the changes of one snapshot after another, until Next would give nothing. The position
  /// passes a snapshot once its last row has been taken.
  Result<std::shared_ptr<arrow::RecordBatchReader>> ReadAll();

  /// Says that all changes before the position are handled for good. With a consumer id, a stream
  /// that is opened later goes on from here, and older snapshots may expire.
  Status Acknowledge();

  int64_t next_snapshot_id() const;
  /// Whether the stream was given an end, and has passed it.
  bool has_ended() const;

 private:
  friend class StreamReadBuilder;
  ChangeStream(std::shared_ptr<Follower> follower, ReadBuilder reader);

  std::shared_ptr<Follower> follower_;
  ReadBuilder reader_;
};

/// Chooses what to follow. By default a stream gives all rows of the latest snapshot, and then the
/// changes of each later one. The table's `scan.*` options move that start as they do in Java.
class StreamReadBuilder {
 public:
  /// As in ReadBuilder. A row that ceases to pass the filter is taken back.
  StreamReadBuilder& WithProjection(std::vector<std::string> columns);
  StreamReadBuilder& WithFilter(Predicate predicate);

  /// Keeps the stream's progress in the table, under that name. If the consumer exists, the stream
  /// goes on from its position and ignores any other start, unless `ignores_progress`. One stream
  /// at a time may use an id.
  StreamReadBuilder& WithConsumerId(std::string id, bool ignores_progress = false);

  /// Gives only the changes after that point, or after the latest snapshot. The id 0 and a time
  /// before the first snapshot stand for the empty table.
  StreamReadBuilder& WithStartAfter(std::optional<ReadPoint> point = {});
  /// Ends with the snapshot of that point, or with the one that is the latest when the stream
  /// opens.
  StreamReadBuilder& WithEnd(std::optional<ReadPoint> point = {});

  /// Compares each snapshot of a keyed table with the one before, whatever it has stored. That
  /// gives the old row of each update and delete without a changelog, but reads the buckets that
  /// changed.
  StreamReadBuilder& WithComparison();

  /// A new consumer is stored at once, so that its first snapshot does not expire.
  Result<ChangeStream> Open() const;

  /// A builder with the same projection and filter, whose Read takes the stream's splits.
  ReadBuilder NewReadBuilder() const;

 private:
  friend class Table;
  explicit StreamReadBuilder(ReadBuilder reader) : reader_(std::move(reader)) {}

  // One end of the stream. Without a point it is the latest snapshot.
  struct Bound {
    std::optional<ReadPoint> point;
  };

  ReadBuilder reader_;
  std::optional<std::string> consumer_id_;
  bool ignores_progress_ = false;
  std::optional<Bound> start_;
  std::optional<Bound> end_;
  bool compares_ = false;
};

/// Writes rows with the kinds that their column `_row_kind` gives, in order. The table's merge
/// engine says what a retraction does, and an append table refuses one. After a failure the writer
/// may have taken some of the rows, so abort it.
///
/// A table that orders its records by a column refuses a `-D` unless `has_whole_deletes`, since one
/// with only its key would lose to the row.
Status WriteChanges(arrow::RecordBatchReader& changes, TableWrite& writer,
                    bool has_whole_deletes = false);

/// The consumers of a table's branch, whichever engine has made them. No snapshot expires that one
/// of them has yet to read.
class Consumers {
 public:
  explicit Consumers(const Table& table);

  /// The id of each, and the snapshot that it reads next.
  Result<std::map<std::string, int64_t>> List() const;
  /// Nothing if there is no such consumer.
  Result<std::optional<int64_t>> NextSnapshotOf(std::string_view id) const;
  /// Makes or moves a consumer, which then gets the changes from that snapshot on.
  Status Reset(std::string_view id, int64_t next_snapshot_id) const;
  /// Returns whether there was such a consumer.
  Result<bool> Delete(std::string_view id) const;
  /// Deletes those that were last stored before that time, in milliseconds since the epoch.
  Status DeleteIdle(int64_t since_millis) const;

 private:
  std::shared_ptr<const TableContext> table_;
};

}  // namespace headrace
