#include "merge/changelog.h"

#include <algorithm>

#include <arrow/array/concatenate.h>
#include <arrow/compare.h>
#include <arrow/record_batch.h>

#include "base/memory.h"
#include "merge/folded_records.h"

namespace headrace {
namespace {

// Gathers a changelog from rows of the batches before and after a merge.
class ChangelogBuilder {
 public:
  explicit ChangelogBuilder(const MergedRows& merged) : merged_(&merged) {}

  void AddBefore(RowKind kind, int64_t key) {
    Add(kind, merged_->after->num_rows() + std::ssize(before_rows_));
    before_rows_.Push(merged_->before_rows[key]);
  }
  void AddAfter(RowKind kind, int64_t key) { Add(kind, key); }

  Result<BatchPtr> Finish() {
    const int64_t row_count = std::ssize(kinds_);
    const int64_t before_count = std::ssize(before_rows_);
    const arrow::Int64Array before_rows(before_count, before_rows_.Release());
    const arrow::Int64Array positions(row_count, positions_.Release());
    std::vector<ArrayPtr> columns = merged_->after->columns();
    for (int i = 0; i + 1 < std::ssize(columns); ++i) {
      if (before_count > 0) {
        ARROW_ASSIGN_OR_RAISE(ArrayPtr before, TakeRows(*merged_->source->column(i), before_rows));
        ARROW_ASSIGN_OR_RAISE(columns[i],
                              arrow::Concatenate({columns[i], std::move(before)}, DataPool()));
      }
      ARROW_ASSIGN_OR_RAISE(columns[i], TakeRows(*columns[i], positions));
    }
    columns.back() = std::make_shared<arrow::Int8Array>(row_count, kinds_.Release());
    return arrow::RecordBatch::Make(merged_->after->schema(), row_count, std::move(columns));
  }

 private:
  void Add(RowKind kind, int64_t position) {
    kinds_.Push(kind);
    positions_.Push(position);
  }

  const MergedRows* merged_;
  PodVector<RowKind> kinds_;
  // Where each record is among the merged rows, which the rows of `before_rows_` follow.
  PodVector<int64_t> positions_;
  PodVector<int64_t> before_rows_;
};

bool IsUnchanged(const MergedRows& merged, int64_t key, const std::vector<int>& columns) {
  static const auto kExact =
      arrow::EqualOptions::Defaults().nans_equal(true).signed_zeros_equal(false);
  return std::ranges::all_of(columns, [&](int column) {
    return merged.after->column(column)->RangeEquals(*merged.source->column(column), key, key + 1,
                                                     merged.before_rows[key], kExact);
  });
}

}  // namespace

Result<BatchPtr> ChangelogOf(const MergedRows& merged, const std::vector<bool>& is_expired,
                             const ChangelogOptions& options) {
  const std::span<const RowKind> kinds_before = KindsOf(*merged.source);
  const std::span<const RowKind> kinds_after = KindsOf(*merged.after);
  ChangelogBuilder changelog(merged);
  for (int64_t key = 0; key < merged.after->num_rows(); ++key) {
    const bool expires = !is_expired.empty() && is_expired[key];
    if (!merged.has_new_records[key] && !expires) continue;
    const int64_t before = merged.before_rows[key];
    const bool had_row = before != MergedRows::kNoRow && !IsRetraction(kinds_before[before]);
    const bool has_row = !expires && !IsRetraction(kinds_after[key]);
    if (!had_row) {
      if (has_row) changelog.AddAfter(RowKind::kInsert, key);
    } else if (!has_row) {
      if (!options.omits_deletes) changelog.AddBefore(RowKind::kDelete, key);
    } else if (!options.compared_columns || !IsUnchanged(merged, key, *options.compared_columns)) {
      if (!options.omits_update_before) changelog.AddBefore(RowKind::kUpdateBefore, key);
      changelog.AddAfter(RowKind::kUpdateAfter, key);
    }
  }
  return changelog.Finish();
}

}  // namespace headrace
