// What one snapshot has changed, for a reader that has seen all before it.
//
// Where a snapshot has stored its changes, those are given, as they are to Java's streaming jobs:
// the new rows of an append table, and the changelog or the new records of a keyed one. Where it
// has not, or where they would mislead, the snapshot is compared with the one before.
//
// A changelog of compactions tells of a record only once that has left level 0, or has reached the
// top level. In such a table the lower levels do not count, at the start and in a comparison alike.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "read/change_plan.h"

namespace headrace {

class SnapshotChanges {
 public:
  struct Request {
    std::optional<Filter> filter = {};
    bool always_compares = false;  ///< Stored changes of a keyed table are not used.
    bool skips_overwrites = false;
  };

  /// A snapshot, or what is left of one whose changelog has outlived it.
  struct Step {
    SnapshotFile snapshot;
    bool has_expired = false;
    std::optional<SnapshotFile> previous = {};  ///< Absent if there was none, or it has expired.
  };

  SnapshotChanges(TableView view, Request request)
      : view_(std::move(view)), request_(std::move(request)) {}

  /// The rows from which the changes after `snapshot` go on.
  Result<Splits> PlanRows(const SnapshotFile& snapshot);
  /// Fails with kSnapshotNotFound if it must compare with a snapshot that has expired.
  Result<Splits> Plan(const Step& step);
  /// False if its plan may have a writer's own records, whose deletes can have only a key.
  Result<bool> HasWholeDeletes(const SnapshotFile& snapshot);

 private:
  // How the options of one schema make a keyed table tell of its changes.
  struct Telling {
    ChangelogProducer producer = ChangelogProducer::kNone;
    int32_t min_level = 0;  // Positive if compactions write the changelog.
    bool stores_changes = true;
    bool compactions_change_rows = false;
    RowKindSet kinds = {};
  };

  const TableContext& table() const { return *view_.table; }
  Result<Telling> TellingOf(const SnapshotFile& snapshot);
  bool FilterNeedsValues() const;
  Result<Splits> PlanAppendTable(const Step& step);
  Result<Splits> PlanKeyedTable(const Step& step);
  Result<Splits> Compare(const Step& step);

  TableView view_;
  Request request_;
  std::map<int64_t, Telling> tellings_;  // By schema id.
};

}  // namespace headrace
