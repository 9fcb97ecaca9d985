#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "base/pod_vector.h"
#include "merge/merge_rules.h"
#include "types/conform.h"

namespace headrace {

using BatchSink = std::function<Status(const BatchPtr&)>;

/// A batch of records in the order of their keys, and for each key from the oldest to the newest.
/// This one merge serves a writer's flush, a read and a compaction.
class SortedRecords {
 public:
  /// `rules` and `pool` must outlive this.
  SortedRecords(const MergeRules& rules, BatchPtr records, WorkerPool& pool);

  /// These hand over a few megabytes at a time. The first gives every record as it is.
  Status ForEachRecord(const BatchSink& sink) const;

  /// One record for each key, which may be a retraction.
  Status ForEachMerged(const BatchSink& sink) const;

 private:
  size_t RowsAtOnce() const;
  std::span<const uint32_t> RowsOfKey(size_t key) const;
  Result<BatchPtr> Gather(std::span<const uint32_t> rows) const;
  Result<BatchPtr> Pick(size_t first_key, size_t end_key) const;
  Result<BatchPtr> Fold(size_t first_key, size_t end_key) const;

  const MergeRules* rules_;
  BatchPtr records_;
  WorkerPool* pool_;
  PodVector<uint32_t> order_;
  PodVector<uint32_t> key_starts_;  // In the order, and its end.
};

/// Those that are no retractions.
Result<BatchPtr> WithoutRetractions(const BatchPtr& records);

}  // namespace headrace
