#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/pod_vector.h"
#include "columns/conform.h"
#include "merge/batch_pieces.h"
#include "merge/merge_rules.h"

namespace headrace {

using BatchSink = std::function<Status(const BatchPtr&)>;

/// Takes records of one layer: layer 0 has the oldest record that is left of each key, layer 1 the
/// next of those keys that have two, and so on. Each layer is a sorted run.
using LayerSink = std::function<Status(size_t layer, const BatchPtr&)>;

/// How the records of a merge stand to the other records of their keys.
enum class MergeScope : uint8_t {
  kWriteBuffer,  ///< They are about to be stored for the first time.
  /// As kWriteBuffer, for records that were accepted long ago and so cannot be refused now.
  kReplay,
  kSomeRuns,    ///< Other files may hold older records.
  kOldestRuns,  ///< No other file holds a record that was written before them.
};

/// Records, and which of them are settled.
struct LeveledRecords {
  arrow::RecordBatchVector batches;
  /// For each record, the level of its file if it is settled, and otherwise 0. Empty if the table
  /// has no settled records.
  PodVector<int32_t> levels = {};
};

/// What a merge makes of some keys, beside what they were before.
struct MergedRows {
  static constexpr int64_t kNoRow = -1;

  BatchPtr after;   ///< One record for each key, which may be a retraction.
  BatchPtr source;  ///< Has the settled records that were merged.
  /// For each key, the row of its settled record in `source`, or kNoRow.
  PodVector<int64_t> before_rows = {};
  std::vector<bool> has_new_records = {};  ///< For each key, whether any record was not settled.
};

/// Records in the order of their keys, and for each key from the oldest to the newest.
/// This one merge serves a writer's flush, a read and a compaction.
class SortedRecords {
 public:
  /// `rules` and `pool` must outlive this. Records that a settled one outdates are left out.
  /// There must be at least one batch, and the rows of all are numbered through.
  static Result<SortedRecords> Of(const MergeRules& rules, LeveledRecords records,
                                  WorkerPool& pool);

  /// The row of one record of each key that has no settled record, in the order of the keys.
  PodVector<uint32_t> RowsOfUnsettledKeys() const;
  /// Leaves out the keys of which any record is marked, by its row.
  void DropKeys(const std::vector<bool>& is_marked);

  /// Gives every record as it is. This method and the next three hand over a few megabytes at a
  /// time.
  Status ForEachRecord(const BatchSink& sink) const;

  /// Gives one record for each key, which may be a retraction. It is what a reader gets if these
  /// are all of the key's records.
  Status ForEachMerged(const BatchSink& sink) const;

  /// As ForEachMerged, for a compaction that settles the keys.
  Status ForEachSettled(const std::function<Status(const MergedRows&)>& sink) const;
  /// Gives records that can take the place of these, whatever other records their keys have or will
  /// get. That is mostly one for each key; RecordGrouping says when it is more.
  Status ForEachLayer(MergeScope scope, const LayerSink& sink) const;

 private:
  SortedRecords(const MergeRules& rules, LeveledRecords records, WorkerPool& pool);

  void OrderByAge();
  void DropOutdated();
  size_t key_count() const { return key_starts_.size() - 1; }
  // Where records are folded or settled, one batch has them all.
  const BatchPtr& joined() const { return records_.batches()[0]; }
  bool HasRetractions() const;
  size_t RowsAtOnce(size_t count) const;
  std::span<const uint32_t> RowsOfKey(size_t key) const;
  template <typename Keep>
  void KeepRecords(const Keep& keep);
  int64_t SettledRowAmong(std::span<const uint32_t> rows) const;
  std::optional<uint32_t> PickedRowOf(size_t key) const;
  Result<BatchPtr> Pick(size_t first_key, size_t end_key) const;
  Result<BatchPtr> Fold(size_t first_key, size_t end_key, bool settles) const;
  Result<std::vector<BatchPtr>> FoldInLayers(size_t first_key, size_t end_key,
                                             MergeScope scope) const;
  bool AreLone(size_t first_key, size_t end_key) const;

  const MergeRules* rules_;
  BatchPieces records_;
  PodVector<RowKind> kinds_;
  PodVector<int32_t> levels_;
  WorkerPool* pool_;
  PodVector<uint32_t> order_;
  // Where each key starts in order_, and where the last one ends.
  PodVector<uint32_t> key_starts_;
};

std::span<const RowKind> KindsOf(const arrow::RecordBatch& records);

/// The same records, all of that kind.
BatchPtr WithKind(const arrow::RecordBatch& records, RowKind kind);
/// The records that are no retractions.
Result<BatchPtr> WithoutRetractions(const BatchPtr& records);
Result<BatchPtr> RetractionsAmong(const BatchPtr& records);

/// The same records in the same order, but each delete that removes a folded row is without values.
Result<BatchPtr> WithEmptyDeletes(const MergeRules& rules, const BatchPtr& records);

/// Takes records that are each the only one of its key, and returns those that can still have an
/// effect.
Result<BatchPtr> WithoutSpentRetractions(const MergeRules& rules, const BatchPtr& records);

}  // namespace headrace
