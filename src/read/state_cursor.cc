#include "read/state_cursor.h"

#include <algorithm>
#include <utility>

#include <arrow/array/array_primitive.h>
#include <arrow/compare.h>
#include <arrow/record_batch.h>

#include "base/memory.h"
#include "columns/keep_rows.h"
#include "merge/merge_rules.h"
#include "read/keyed_scan.h"
#include "read/live_rows.h"
#include "types/system_fields.h"

namespace headrace {

StateCursor::StateCursor(const ScanContext& context, std::span<const FileGroup> groups,
                         std::vector<int> columns)
    : context_(context), groups_(groups), columns_(std::move(columns)) {}

Result<bool> StateCursor::Fill() {
  while (count_at_hand() == 0 && (scan_ || !groups_.empty())) {
    if (!scan_) {
      const auto scan = context_.view->table->has_primary_key() ? ScanSection : ScanLiveRows;
      ARROW_ASSIGN_OR_RAISE(scan_, scan(context_, groups_.front(), columns_, nullptr));
      groups_ = groups_.subspan(1);
    }
    position_ = 0;
    batch_.reset();
    ARROW_ASSIGN_OR_RAISE(batch_, scan_->Next());
    if (!batch_) scan_.reset();
  }
  return count_at_hand() > 0;
}

// Most rows are the same as a rule, and a range costs little more to compare than one row. So a
// range that differs is halved.
void ForEachDifferingRow(const StateCursor& before, const StateCursor& after, int64_t count,
                         const std::vector<int>& columns,
                         const std::function<void(int64_t offset)>& tell) {
  const auto exact = arrow::EqualOptions::Defaults().nans_equal(true).signed_zeros_equal(false);
  for (std::vector<Run> ranges = {{0, count}}; !ranges.empty();) {
    const Run range = ranges.back();
    ranges.pop_back();
    const bool is_same = std::ranges::all_of(columns, [&](int column) {
      return before.batch()->column(column)->RangeEquals(
          *after.batch()->column(column), before.position() + range.begin,
          before.position() + range.end, after.position() + range.begin, exact);
    });
    if (is_same) continue;
    const int64_t middle = range.begin + ((range.end - range.begin) / 2);
    if (middle == range.begin) {
      tell(middle);
    } else {
      ranges.insert(ranges.end(), {{middle, range.end}, {range.begin, middle}});
    }
  }
}

void ChangeGatherer::Add(RowKind kind, int64_t offset) {
  if (!wanted_.Has(kind)) return;
  kinds_.Push(kind);
  if (IsRetraction(kind)) {
    rows_before_.Push(before_->position() + offset);
  } else {
    rows_after_.Push(after_->position() + offset);
  }
}

Result<BatchPtr> ChangeGatherer::Finish(const std::vector<int>& columns) {
  if (kinds_.empty()) return nullptr;
  // The rows before and then the rows after, which `order` weaves together again.
  PodVector<int64_t> order;
  int64_t next_before = 0;
  int64_t next_after = std::ssize(rows_before_);
  for (const RowKind kind : kinds_.span())
    order.Push(IsRetraction(kind) ? next_before++ : next_after++);

  arrow::RecordBatchVector parts;
  const auto take = [&](const StateCursor& side, PodVector<int64_t> rows) -> Status {
    if (rows.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const BatchPtr shown, side.batch()->SelectColumns(columns));
    return TakeBatchRows(*shown, std::move(rows)).Value(&parts.emplace_back());
  };
  ARROW_RETURN_NOT_OK(take(*before_, std::move(rows_before_)));
  ARROW_RETURN_NOT_OK(take(*after_, std::move(rows_after_)));
  BatchPtr rows = parts[0];
  if (parts.size() > 1) {
    ARROW_ASSIGN_OR_RAISE(rows, arrow::ConcatenateRecordBatches(parts, DataPool()));
    ARROW_ASSIGN_OR_RAISE(rows, TakeBatchRows(*rows, std::move(order)));
  }
  return WithKindColumn(*rows, std::move(kinds_));
}

Result<BatchPtr> WithKindColumn(const arrow::RecordBatch& rows, PodVector<RowKind> kinds) {
  return rows.AddColumn(rows.num_columns(), RowKindField().name,
                        std::make_shared<arrow::Int8Array>(rows.num_rows(), kinds.Release()));
}

}  // namespace headrace
