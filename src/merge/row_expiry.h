#pragma once

#include <cstdint>
#include <vector>

#include <arrow/record_batch.h>

#include "headrace/types.h"
#include "headrace/value.h"
#include "options/compaction_options.h"

namespace headrace {

/// Tells which rows are past `record-level.expire-time`. A row whose time is null never is.
class RowExpiry {
 public:
  RowExpiry(const RowLifetime& lifetime, DataField field, int64_t now_millis);

  const DataField& field() const { return field_; }
  /// Whether any row may have expired, given the bounds of the column. A null bound is unknown.
  bool MayApply(const Value& min, const Value& max) const;
  /// For each record.
  std::vector<bool> Find(const arrow::RecordBatch& records) const;

 private:
  bool IsExpired(const Value& time) const;

  int column_;
  DataField field_;
  int64_t oldest_kept_seconds_;
};

}  // namespace headrace
