// What the scans that compare two states of a table share.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/pod_vector.h"
#include "read/column_source.h"
#include "read/split_change.h"

namespace headrace {

/// Goes through the rows that some groups have in one state of a table, one group after another.
class StateCursor {
 public:
  /// `groups` must outlive the cursor.
  StateCursor(const ScanContext& context, std::span<const FileGroup> groups,
              std::vector<int> columns);

  /// Reads the next batch if this one is used up, and returns whether any row is left.
  Result<bool> Fill();

  const BatchPtr& batch() const { return batch_; }
  int64_t position() const { return position_; }
  /// The rows of the batch from the position on.
  int64_t count_at_hand() const { return batch_ ? batch_->num_rows() - position_ : 0; }
  void Skip(int64_t count) { position_ += count; }

 private:
  ScanContext context_;
  std::span<const FileGroup> groups_;  // Those that are not open yet.
  std::vector<int> columns_;
  std::unique_ptr<ColumnSource> scan_;
  BatchPtr batch_;
  int64_t position_ = 0;
};

/// Compares the next `count` rows of two cursors in those columns of their batches, and tells the
/// offset of each pair that differs, in order. NaN equals NaN, and the two zeros differ.
void ForEachDifferingRow(const StateCursor& before, const StateCursor& after, int64_t count,
                         const std::vector<int>& columns,
                         const std::function<void(int64_t offset)>& tell);

/// Gathers changes from the batches that two cursors have at hand.
class ChangeGatherer {
 public:
  ChangeGatherer(const StateCursor& before, const StateCursor& after, RowKindSet wanted)
      : before_(&before), after_(&after), wanted_(wanted) {}

  /// Adds the row that far beyond the position of a cursor: a retraction is of the row before, and
  /// any other kind of the row after.
  void Add(RowKind kind, int64_t offset = 0);

  /// Those columns of the batches, and then the kinds. Null if nothing was added.
  Result<BatchPtr> Finish(const std::vector<int>& columns);

 private:
  const StateCursor* before_;
  const StateCursor* after_;
  RowKindSet wanted_;
  PodVector<RowKind> kinds_;
  PodVector<int64_t> rows_before_;
  PodVector<int64_t> rows_after_;
};

/// `rows` with a last column of kinds.
Result<BatchPtr> WithKindColumn(const arrow::RecordBatch& rows, PodVector<RowKind> kinds);

}  // namespace headrace
