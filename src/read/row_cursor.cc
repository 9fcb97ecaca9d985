#include "read/row_cursor.h"

#include <algorithm>
#include <cassert>

#include "base/error.h"

namespace headrace {

Result<BatchPtr> RowCursor::ReadSome(Run rows) {
  if (!scan_) {
    ARROW_ASSIGN_OR_RAISE(scan_, open_());
  }
  while (end_ <= rows.begin) {
    batch_.reset();
    ARROW_ASSIGN_OR_RAISE(batch_, scan_->Next());
    if (!batch_) return nullptr;
    end_ += batch_->num_rows();
  }
  const int64_t offset = batch_->num_rows() - (end_ - rows.begin);
  assert(offset >= 0);
  return batch_->Slice(offset, std::min(rows.end, end_) - rows.begin);
}

Status RowCursor::ForEachBatch(Run rows,
                               const std::function<Status(const BatchPtr&, int64_t)>& sink) {
  while (rows.begin < rows.end) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, ReadSome(rows));
    if (!batch)
      return Error(ErrorKind::kCorruptTable, "a data file ends before row {}", rows.begin);
    ARROW_RETURN_NOT_OK(sink(batch, rows.begin));
    rows.begin += batch->num_rows();
  }
  return Status::OK();
}

}  // namespace headrace
