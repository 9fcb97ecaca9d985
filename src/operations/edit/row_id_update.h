#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "columns/chunked_column.h"
#include "maintenance/rewrite/stored_bucket.h"
#include "operations/edit/column_update.h"
#include "operations/edit/edit.h"
#include "operations/edit/edit_context.h"

namespace headrace {

/// Gives new values to the rows whose ids come with them, in a table with data evolution. It has
/// the files of one group open at a time, and so writes each value once. Dropping it deletes its
/// files.
class RowIdUpdate {
 public:
  /// Without `columns`, it changes all that the first rows have.
  static Result<std::unique_ptr<RowIdUpdate>> Open(const TablePtr& table,
                                                   std::optional<std::vector<std::string>> columns,
                                                   const WriteRequest& request);

  /// Says that the new values are worked out from that snapshot, rather than the one that the table
  /// showed when this was opened.
  void SetBase(SnapshotRef base) { base_ = std::move(base); }

  /// The rows of one call may be in any order, and are all checked before any is written. After a
  /// failure the update is fit only to be dropped.
  Status Write(const arrow::RecordBatchVector& batches);

  Result<PreparedEdit> Finish();

 private:
  struct Target {
    const StoredBucket* bucket;
    const FileGroup* group;
    std::optional<Bitmap> deleted = {};  ///< Read when the group is first met.
    int64_t next_row_id = 0;             ///< Lower ids have had their turn.
  };

  /// A row of the input, by its number in its call.
  struct InputRow {
    int64_t id;
    uint32_t number;
  };

  struct TargetRows {
    Target* target;
    std::span<const InputRow> rows;
  };

  Status Plan(const arrow::RecordBatchVector& batches);
  Status Conform(const arrow::RecordBatchVector& batches, std::vector<ChunkedColumn>& columns,
                 std::vector<InputRow>& rows) const;
  Result<TargetRows> FindTargetOfFirst(std::span<const InputRow> rows);
  Status WriteRows(const TargetRows& part, const std::vector<ChunkedColumn>& columns);
  Status EndGroup();

  std::unique_ptr<EditContext> context_;
  SnapshotRef base_;
  std::optional<std::vector<std::string>> names_;
  bool takes_all_columns_ = false;
  std::optional<UpdatePlan> plan_;
  std::vector<IndexEntry> indexes_;
  std::vector<ManifestEntry> entries_;
  std::vector<StoredBucket> buckets_;
  std::map<int64_t, Target> targets_;  // By their last row id.
  Target* open_target_ = nullptr;
  std::optional<GroupUpdate> update_;
  std::vector<UpdatedGroup> finished_;
  int64_t row_count_ = 0;
};

/// BatchTableUpdate::UpdateByRowId states the contract of these two.
Result<PreparedEdit> UpdateByRowId(const TablePtr& table, const arrow::RecordBatchVector& batches,
                                   const std::optional<std::vector<std::string>>& columns,
                                   const WriteRequest& request);
Result<PreparedEdit> UpdateByRowId(const TablePtr& table, arrow::RecordBatchReader& stream,
                                   const std::optional<std::vector<std::string>>& columns,
                                   const WriteRequest& request);

}  // namespace headrace
