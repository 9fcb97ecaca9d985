// Follows a table from one snapshot to the next. StreamReadBuilder and ChangeStream state the
// contract.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "metadata/consumers.h"
#include "read/snapshot_changes.h"
#include "read/table_read.h"

namespace headrace {

struct FollowSpec {
  ReadSpec read;  ///< The table, the columns and the filter.
  std::optional<std::string> consumer_id = {};
  bool ignores_progress = false;
  /// The changes after this are given. If it is absent, the table's options say where to start.
  std::optional<TableVersion> after = {};
  std::optional<TableVersion> until = {};
  bool always_compares = false;
};

/// Thread-safe.
class Follower {
 public:
  struct Changes {
    SnapshotFile snapshot;
    bool has_all_rows = false;
    bool has_whole_deletes = false;
    Splits splits = {};
  };

  static Result<std::shared_ptr<Follower>> Open(const FollowSpec& spec);

  Follower(const FollowSpec& spec, const TableView& view, std::optional<Filter> filter,
           StreamOptions options);

  /// Passes the snapshots that have changed nothing, and plans the next that has. It stays the next
  /// until it is passed too.
  Result<std::optional<Changes>> Peek();
  void Pass(const SnapshotFile& snapshot);
  /// Stores in the consumer, if there is one, that all which was passed is handled.
  Status StoreProgress();

  int64_t next_snapshot_id() const;
  bool has_ended() const;

 private:
  Status Start(const FollowSpec& spec);
  Status Resume(const Consumer& stored);
  Result<ConsumerPosition> FirstPosition(const std::optional<TableVersion>& after) const;
  Result<std::optional<SnapshotChanges::Step>> NextStep();
  Status CheckColumns(const SnapshotFile& snapshot);
  Status CheckNoColumnIsReplaced(int64_t earlier_schema_id) const;
  Status NoteAsGiven(const SnapshotFile& snapshot);
  Status Store(Consumer consumer);

  Status LostPosition(ErrorKind kind, std::string_view reason) const;

  TablePtr table_;
  StreamOptions options_;
  bool shows_all_columns_;
  std::vector<DataField> needed_fields_;

  mutable std::mutex mutex_;  // Guards the members below.
  std::optional<int64_t> last_id_;
  SnapshotChanges planner_;
  int64_t checked_schema_id_;
  ConsumerPosition position_;
  Consumer stored_;                       // What the consumer's file has, if there is one.
  std::optional<int64_t> stored_millis_;  // When this follower has last written it.
};

/// Streams the changes that `follower` plans, and passes each snapshot after its last row.
Result<std::shared_ptr<arrow::RecordBatchReader>> ReadAllChanges(std::shared_ptr<Follower> follower,
                                                                 ReadSpec read);

}  // namespace headrace
