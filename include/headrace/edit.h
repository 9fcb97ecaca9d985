#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/commit_message.h"
#include "headrace/error.h"
#include "headrace/row_edit.h"

namespace headrace {

class ShardUpdater;
struct TableContext;

/// Deletes, updates and merges rows, each time as one snapshot or not at all.
///
/// An edit goes by the latest rows and the latest schema, and keeps row ids. If another commit gets
/// to the same files or keys first, the edit is made again. It fails with kCommitConflict instead
/// if it has computed columns, or if the table is pinned to a snapshot or tag, whose rows it then
/// goes by.
class RowEditor {
 public:
  RowEditor& WithInterruptCheck(InterruptCheck check);

  Result<EditSummary> Apply(const RowEdit& edit) const;

  /// Counts the rows as Apply would, and writes nothing. It neither computes nor checks new values.
  Result<EditSummary> DryRun(const RowEdit& edit) const;

  /// Commits what BatchTableUpdate::UpdateByRowId makes of those columns of the rows.
  Result<EditSummary> Fill(const std::vector<std::string>& columns,
                           const arrow::RecordBatchVector& rows) const;
  Result<EditSummary> Fill(const std::vector<std::string>& columns,
                           arrow::RecordBatchReader& rows) const;

 private:
  friend class Table;
  explicit RowEditor(std::shared_ptr<const TableContext> table);

  std::shared_ptr<const TableContext> table_;
  InterruptCheck interrupt_check_;
};

/// One worker's share of filling columns, in a table with data evolution. It owns its files until
/// PrepareCommit succeeds. One thread may use it at a time.
class ShardUpdate {
 public:
  ShardUpdate(ShardUpdate&&) noexcept;
  ShardUpdate& operator=(ShardUpdate&&) noexcept;
  ~ShardUpdate();

  /// The shard's rows, with those columns or else with all.
  Result<std::shared_ptr<arrow::RecordBatchReader>> Read(
      const std::optional<std::vector<std::string>>& columns) const;

  /// Takes the new values of the next rows, in the order of Read. If they have row ids, those are
  /// checked. After a failure it takes no more.
  Status Write(const arrow::RecordBatchVector& values);

  /// Fails unless every row of the shard has got its values.
  Result<std::vector<CommitMessage>> PrepareCommit();

 private:
  friend class BatchTableUpdate;
  explicit ShardUpdate(std::unique_ptr<ShardUpdater> updater);

  std::unique_ptr<ShardUpdater> updater_;
};

}  // namespace headrace
