#include "read/table_reader.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "read/blob_resolver.h"
#include "read/keyed_scan.h"
#include "read/live_rows.h"
#include "types/arrow_mapping.h"

namespace headrace {
namespace {

class TableReader final : public arrow::RecordBatchReader {
 public:
  TableReader(TableView view, std::shared_ptr<const TableView> fallback, Splits splits, Query query,
              BlobResolver blobs)
      : view_(std::move(view)),
        fallback_(std::move(fallback)),
        splits_(std::move(splits)),
        query_(std::move(query)),
        blobs_(std::move(blobs)),
        schema_(ToArrowSchema(query_.projection.fields())),
        map_keys_(query_.projection.NeededKeys()),
        rows_left_(query_.limit.value_or(std::numeric_limits<int64_t>::max())) {
    std::set<int> needed(query_.projection.columns().begin(), query_.projection.columns().end());
    if (query_.filter)
      needed.insert(query_.filter->columns().begin(), query_.filter->columns().end());
    needed_.assign(needed.begin(), needed.end());
  }

  std::shared_ptr<arrow::Schema> schema() const override { return blobs_.schema(); }

  // An error is final: going on to the next file would silently leave rows out.
  Status ReadNext(BatchPtr* batch) override {
    *batch = nullptr;
    while (error_.ok() && !answer_ && rows_left_ > 0 && split_ < splits_.size()) {
      error_ = CatchExceptions([&] { return Step().Value(&answer_); });
    }
    if (error_.ok() && answer_) error_ = CatchExceptions([&] { return TakeSome().Value(batch); });
    return error_;
  }

 private:
  Result<BatchPtr> TakeSome() {
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows,
                          blobs_.ResolveSome(*answer_, splits_[split_]->groups[group_]));
    answer_ = rows->num_rows() < answer_->num_rows() ? answer_->Slice(rows->num_rows()) : nullptr;
    return rows;
  }

  // Returns null if the step gave no rows.
  Result<BatchPtr> Step() {
    const BucketFiles& split = *splits_[split_];
    if (!scan_) {
      const ScanContext context{split.is_of_fallback ? fallback_.get() : &view_, &split.partition,
                                &stored_schemas_, split.is_of_fallback ? nullptr : &map_keys_};
      const auto scan = context.view->table->has_primary_key() ? ScanSection : ScanLiveRows;
      ARROW_ASSIGN_OR_RAISE(scan_, scan(context, split.groups[group_], needed_,
                                        query_.filter ? &*query_.filter : nullptr));
    }
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, scan_->Next());
    if (!rows) {
      scan_.reset();
      group_ = (group_ + 1) % split.groups.size();
      split_ += group_ == 0 ? 1 : 0;
      return nullptr;
    }
    ARROW_ASSIGN_OR_RAISE(rows, Answer(*rows));
    const int64_t row_count = std::min(rows_left_, rows->num_rows());
    rows_left_ -= row_count;
    return row_count == 0 ? nullptr : rows->Slice(0, row_count);
  }

  // From the needed columns of all rows to the chosen columns of those that pass.
  Result<BatchPtr> Answer(const arrow::RecordBatch& rows) const {
    std::vector<ArrayPtr> arrays(view_.fields.size());
    for (int i = 0; i < rows.num_columns(); ++i) arrays[needed_[i]] = rows.column(i);
    ArrayPtr passes;
    int64_t row_count = rows.num_rows();
    if (query_.filter) {
      ARROW_ASSIGN_OR_RAISE(passes, query_.filter->Match(arrays, row_count));
      row_count = static_cast<const arrow::BooleanArray&>(*passes).true_count();
    }
    std::vector<ArrayPtr> chosen;
    for (int i = 0; i < schema_->num_fields(); ++i) {
      ARROW_ASSIGN_OR_RAISE(arrow::Datum column,
                            query_.projection.Show(i, arrays[query_.projection.columns()[i]]));
      if (row_count < rows.num_rows()) {
        ARROW_ASSIGN_OR_RAISE(column, arrow::compute::Filter(column, passes));
      }
      chosen.push_back(column.make_array());
    }
    return arrow::RecordBatch::Make(schema_, row_count, std::move(chosen));
  }

  TableView view_;
  std::shared_ptr<const TableView> fallback_;  // Null unless a split needs it.
  Splits splits_;
  Query query_;
  BlobResolver blobs_;
  std::shared_ptr<arrow::Schema> schema_;  // The canonical schema of the result.
  MapKeys map_keys_;
  std::vector<int> needed_;  // The columns that the projection or the filter needs.
  StoredSchemas stored_schemas_;
  size_t split_ = 0;
  size_t group_ = 0;
  std::unique_ptr<ColumnSource> scan_;
  BatchPtr answer_;  // Rows that passed, and are not handed on yet.
  int64_t rows_left_;
  Status error_;
};

}  // namespace

Result<std::shared_ptr<arrow::RecordBatchReader>> ReadSplits(TableView view, Splits splits,
                                                             Query query) {
  ARROW_ASSIGN_OR_RAISE(BlobResolver blobs,
                        BlobResolver::Make(*view.table, query.projection.fields()));
  const bool falls_back = std::ranges::any_of(splits, &BucketFiles::is_of_fallback);
  ARROW_ASSIGN_OR_RAISE(auto fallback, falls_back ? view.Fallback() : nullptr);
  if (falls_back && !fallback) {
    return Error(ErrorKind::kInvalidArgument,
                 "a split is of a fallback branch, but {} is read without one", view.table->path);
  }
  return std::make_shared<TableReader>(std::move(view), std::move(fallback), std::move(splits),
                                       std::move(query), std::move(blobs));
}

}  // namespace headrace
