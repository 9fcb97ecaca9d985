#include "read/query.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include "base/error.h"
#include "base/memory.h"
#include "columns/data_size.h"
#include "merge/merge_rules.h"
#include "merge/sorted_records.h"
#include "metadata/partition_key.h"
#include "read/change_scan.h"
#include "read/file_scan.h"
#include "read/keyed_scan.h"
#include "read/kind_column.h"
#include "read/live_rows.h"
#include "types/arrow_mapping.h"
#include "types/fields.h"

namespace headrace {
namespace {

// A few rows that are a slice of their page would keep all of it in memory.
Result<ArrayPtr> WithoutSlack(ArrayPtr array) {
  constexpr int64_t kMaxSlackBytes = 1024;
  const int64_t used_bytes = DataBytes(*array->data(), 0, array->length());
  if (arrow::util::TotalBufferSize(*array) <= (2 * used_bytes) + kMaxSlackBytes) return array;
  return arrow::Concatenate({std::move(array)}, DataPool());
}

class QueryScan final : public ColumnSource {
 public:
  QueryScan(const TableView& view, const Query& query, std::optional<Filter> filter)
      : view_(&view),
        query_(&query),
        filter_(std::move(filter)),
        schema_(ToArrowSchema(query.ShownFields())) {
    std::set<int> needed(query.projection.columns().begin(), query.projection.columns().end());
    if (filter_) needed.insert(filter_->columns().begin(), filter_->columns().end());
    needed_.assign(needed.begin(), needed.end());
  }

  Status Open(const ScanContext& context, const BucketFiles& split, size_t group) {
    has_kinds_ = split.change.has_value();
    if (split.change)
      return ScanChanges(context, split.groups, *split.change, needed_).Value(&rows_);
    const auto scan = view_->table->has_primary_key() ? ScanSection : ScanLiveRows;
    return scan(context, split.groups[group], needed_, filter_ ? &*filter_ : nullptr).Value(&rows_);
  }

  Result<BatchPtr> Next() override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, rows_->Next());
    return rows && rows->num_rows() > 0 ? Answer(*rows) : rows;
  }

 private:
  // From the needed columns of all rows to the chosen columns of those that pass.
  Result<BatchPtr> Answer(const arrow::RecordBatch& rows) const {
    std::vector<ArrayPtr> arrays(view_->fields.size());
    for (size_t i = 0; i < needed_.size(); ++i)
      arrays[needed_[i]] = rows.column(static_cast<int>(i));
    ArrayPtr passes;
    if (filter_) {
      ARROW_ASSIGN_OR_RAISE(passes, filter_->Match(arrays, rows.num_rows()));
    }
    std::vector<RowKind> kinds;
    if (has_kinds_) {
      ARROW_ASSIGN_OR_RAISE(ChosenChanges changes, Choose(KindsOf(rows), passes));
      passes = std::move(changes.passes);
      kinds = std::move(changes.kinds);
    }
    const int64_t row_count =
        passes ? static_cast<const arrow::BooleanArray&>(*passes).true_count() : rows.num_rows();

    std::vector<ArrayPtr> chosen;
    if (query_->shows_kinds) {
      kinds.resize(row_count, RowKind::kInsert);
      ARROW_ASSIGN_OR_RAISE(chosen.emplace_back(), KindTextsOf(kinds));
    }
    for (size_t i = 0; i < query_->projection.columns().size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(arrow::Datum column,
                            query_->projection.Show(i, arrays[query_->projection.columns()[i]]));
      if (row_count < rows.num_rows()) {
        ARROW_ASSIGN_OR_RAISE(column, arrow::compute::Filter(column, passes));
      }
      ARROW_ASSIGN_OR_RAISE(chosen.emplace_back(), WithoutSlack(column.make_array()));
    }
    return arrow::RecordBatch::Make(schema_, row_count, std::move(chosen));
  }

  Result<ChosenChanges> Choose(std::span<const RowKind> kinds, const ArrayPtr& passes) const {
    if (query_->shows_kinds) return ChooseChanges(kinds, passes, RowKindSet());
    if (!query_->refuses_retractions) return ChooseChanges(kinds, passes, RowKindSet::Additions());
    ARROW_ASSIGN_OR_RAISE(ChosenChanges changes, ChooseChanges(kinds, passes, RowKindSet()));
    if (std::ranges::none_of(changes.kinds, IsRetraction)) return changes;
    return Error(ErrorKind::kInvalidState,
                 "{}: the changes take rows back, which a read without row kinds cannot show; ask "
                 "for the kinds, or for such rows to be left out",
                 view_->table->path);
  }

  const TableView* view_;
  const Query* query_;
  std::optional<Filter> filter_;
  std::shared_ptr<arrow::Schema> schema_;  // The canonical schema of the result.
  std::vector<int> needed_;                // The columns that the projection or the filter needs.
  bool has_kinds_ = false;
  std::unique_ptr<ColumnSource> rows_;
};

}  // namespace

std::vector<DataField> Query::ShownFields() const {
  std::vector<DataField> fields = projection.fields();
  if (shows_kinds) fields.insert(fields.begin(), KindTextField());
  return fields;
}

Result<std::optional<Filter>> FilterInPartition(const ScanContext& context,
                                                const std::optional<Filter>& filter) {
  if (!filter) return std::nullopt;
  const TableView& view = *context.view;
  std::vector<ArrayPtr> constants(view.fields.size());
  for (const int column : filter->columns()) {
    if (!IsPartitionKey(*view.table, view.fields[column])) continue;
    // Where Java has stored a finer value than the type holds, the rows must tell.
    constants[column] = StandInFor(context, view.fields[column], 1).ValueOr(nullptr);
  }
  return filter->Given(constants);
}

Result<std::unique_ptr<ColumnSource>> ScanForQuery(const ScanContext& context,
                                                   const BucketFiles& split, size_t group,
                                                   const Query& query) {
  ARROW_ASSIGN_OR_RAISE(std::optional<Filter> filter, FilterInPartition(context, query.filter));
  auto scan = std::make_unique<QueryScan>(*context.view, query, std::move(filter));
  ARROW_RETURN_NOT_OK(scan->Open(context, split, group));
  return scan;
}

}  // namespace headrace
