#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "read/column_source.h"

namespace headrace {

/// Reads chosen stretches of a scan's rows, going forwards. It opens the scan at the first read.
class RowCursor {
 public:
  using Open = std::function<Result<std::unique_ptr<ColumnSource>>()>;

  /// The scan must leave no row out, and its first row has the position `first`.
  explicit RowCursor(Open open, int64_t first = 0) : open_(std::move(open)), end_(first) {}

  /// The first of those rows, and as many more as are at hand. Null if the scan ends before them.
  Result<BatchPtr> ReadSome(Run rows);

  /// Passes all of those rows to `sink`, in batches, each with the position of its first row.
  Status ForEachBatch(Run rows, const std::function<Status(const BatchPtr&, int64_t first)>& sink);

 private:
  Open open_;
  std::unique_ptr<ColumnSource> scan_;
  BatchPtr batch_;
  int64_t end_;  // The position that follows batch_.
};

}  // namespace headrace
