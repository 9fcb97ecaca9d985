#include "read/table_reader.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <set>
#include <span>
#include <utility>

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "merge/merge_rules.h"
#include "merge/sorted_records.h"
#include "read/blob_resolver.h"
#include "read/change_scan.h"
#include "read/keyed_scan.h"
#include "read/kind_column.h"
#include "read/live_rows.h"
#include "types/arrow_mapping.h"
#include "types/fields.h"

namespace headrace {
namespace {

std::vector<DataField> FieldsShownBy(const Query& query) {
  std::vector<DataField> fields = query.projection.fields();
  if (query.shows_kinds) fields.insert(fields.begin(), KindTextField());
  return fields;
}

// The changes of a split mix rows of all its groups, so any of their sidecars may have a blob.
FileGroup BlobSidecarsOf(const BucketFiles& split) {
  FileGroup sidecars;
  for (const auto* groups : {&split.groups, &split.change->others}) {
    for (const FileGroup& group : *groups) {
      std::ranges::copy_if(
          group.files, std::back_inserter(sidecars.files),
          [](const FileGroup::File& file) { return file.role == FileRole::kBlob; });
    }
  }
  return sidecars;
}

class TableReader final : public arrow::RecordBatchReader {
 public:
  TableReader(TableView view, std::shared_ptr<const TableView> fallback, Splits splits, Query query,
              BlobResolver blobs)
      : view_(std::move(view)),
        fallback_(std::move(fallback)),
        splits_(std::move(splits)),
        query_(std::move(query)),
        blobs_(std::move(blobs)),
        schema_(ToArrowSchema(FieldsShownBy(query_))),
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
    const BucketFiles& split = *splits_[split_];
    const FileGroup& group = split.change ? sidecars_of_changes_ : split.groups[group_];
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, blobs_.ResolveSome(*answer_, group));
    answer_ = rows->num_rows() < answer_->num_rows() ? answer_->Slice(rows->num_rows()) : nullptr;
    return rows;
  }

  // A split of changes is one scan, and any other has a scan for each group.
  Result<std::unique_ptr<ColumnSource>> OpenScan(const BucketFiles& split) {
    const ScanContext context{split.is_of_fallback ? fallback_.get() : &view_, &split.partition,
                              &stored_schemas_, split.is_of_fallback ? nullptr : &map_keys_};
    if (split.change) {
      sidecars_of_changes_ = BlobSidecarsOf(split);
      return ScanChanges(context, split.groups, *split.change, needed_);
    }
    const auto scan = context.view->table->has_primary_key() ? ScanSection : ScanLiveRows;
    return scan(context, split.groups[group_], needed_, query_.filter ? &*query_.filter : nullptr);
  }

  // Returns null if the step gave no rows.
  Result<BatchPtr> Step() {
    const BucketFiles& split = *splits_[split_];
    if (!scan_) {
      ARROW_ASSIGN_OR_RAISE(scan_, OpenScan(split));
    }
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, scan_->Next());
    if (!rows) {
      scan_.reset();
      group_ = split.change ? 0 : (group_ + 1) % split.groups.size();
      split_ += group_ == 0 ? 1 : 0;
      return nullptr;
    }
    if (rows->num_rows() == 0) return nullptr;
    ARROW_ASSIGN_OR_RAISE(rows, Answer(*rows, split.change.has_value()));
    const int64_t row_count = std::min(rows_left_, rows->num_rows());
    rows_left_ -= row_count;
    return row_count == 0 ? nullptr : rows->Slice(0, row_count);
  }

  // From the needed columns of all rows to the chosen columns of those that pass.
  Result<BatchPtr> Answer(const arrow::RecordBatch& rows, bool has_kinds) const {
    std::vector<ArrayPtr> arrays(view_.fields.size());
    for (size_t i = 0; i < needed_.size(); ++i)
      arrays[needed_[i]] = rows.column(static_cast<int>(i));
    ArrayPtr passes;
    if (query_.filter) {
      ARROW_ASSIGN_OR_RAISE(passes, query_.filter->Match(arrays, rows.num_rows()));
    }
    std::vector<RowKind> kinds;
    if (has_kinds) {
      ARROW_ASSIGN_OR_RAISE(ChosenChanges changes, Choose(KindsOf(rows), passes));
      passes = std::move(changes.passes);
      kinds = std::move(changes.kinds);
    }
    const int64_t row_count =
        passes ? static_cast<const arrow::BooleanArray&>(*passes).true_count() : rows.num_rows();

    std::vector<ArrayPtr> chosen;
    if (query_.shows_kinds) {
      kinds.resize(row_count, RowKind::kInsert);
      ARROW_ASSIGN_OR_RAISE(chosen.emplace_back(), KindTextsOf(kinds));
    }
    for (size_t i = 0; i < query_.projection.columns().size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(arrow::Datum column,
                            query_.projection.Show(i, arrays[query_.projection.columns()[i]]));
      if (row_count < rows.num_rows()) {
        ARROW_ASSIGN_OR_RAISE(column, arrow::compute::Filter(column, passes));
      }
      chosen.push_back(column.make_array());
    }
    return arrow::RecordBatch::Make(schema_, row_count, std::move(chosen));
  }

  Result<ChosenChanges> Choose(std::span<const RowKind> kinds, const ArrayPtr& passes) const {
    if (query_.shows_kinds) return ChooseChanges(kinds, passes, RowKindSet());
    if (!query_.refuses_retractions) return ChooseChanges(kinds, passes, RowKindSet::Additions());
    ARROW_ASSIGN_OR_RAISE(ChosenChanges changes, ChooseChanges(kinds, passes, RowKindSet()));
    if (std::ranges::none_of(changes.kinds, IsRetraction)) return changes;
    return Error(ErrorKind::kInvalidState,
                 "{}: the changes take rows back, which a read without row kinds cannot show; ask "
                 "for the kinds, or for such rows to be left out",
                 view_.table->path);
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
  FileGroup sidecars_of_changes_;
  BatchPtr answer_;  // Rows that passed, and are not handed on yet.
  int64_t rows_left_;
  Status error_;
};

}  // namespace

Result<std::shared_ptr<arrow::RecordBatchReader>> ReadSplits(TableView view, Splits splits,
                                                             Query query) {
  if (query.shows_kinds && FindField(query.projection.fields(), KindTextField().name)) {
    return Error(ErrorKind::kInvalidArgument, "column {} has the name under which kinds are shown",
                 Quote(KindTextField().name));
  }
  ARROW_ASSIGN_OR_RAISE(BlobResolver blobs, BlobResolver::Make(*view.table, FieldsShownBy(query)));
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
