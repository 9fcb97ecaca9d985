#include "read/row_choice.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_run_reader.h>

#include "base/interrupts.h"
#include "format/file_format.h"
#include "metadata/partition_key.h"
#include "read/group_scan.h"
#include "read/indexed_rows.h"
#include "types/fields.h"

namespace headrace {
namespace {

// So many rows are cheap to read wherever they lie, and so many matches leave few pages to skip.
constexpr int64_t kFewRows = 4096;

// To look first costs a second opening of the file, and a second decoding of some of it.
bool IsWorthLookingFirst(const FileGroup& group, const std::vector<int>& columns,
                         const Filter& filter, const RowSet& rows) {
  constexpr int64_t kSmallFileBytes = int64_t{256} << 10;
  const auto is_tested = [&](int column) { return filter.columns().contains(column); };
  const auto gains = [](const FileGroup::File& file) {
    return file.size_bytes > kSmallFileBytes &&
           (file.role == FileRole::kBlob || MaySkipPages(file.path));
  };
  return rows.size() > kFewRows && !std::ranges::all_of(columns, is_tested) &&
         std::ranges::any_of(group.files, gains);
}

// Reads the filter's own columns, so that the others are read only where a row passes. Once many
// have passed it stops, and takes all later rows.
Result<RowSet> LookForMatches(const ScanContext& context, const FileGroup& group,
                              const Filter& filter, const RowSet& rows) {
  const std::vector<int> columns(filter.columns().begin(), filter.columns().end());
  ARROW_ASSIGN_OR_RAISE(const auto scan, ScanGroup(context, group, columns, {rows, &filter}));
  RowSet matches;
  for (int64_t match_count = 0; match_count < kFewRows;) {
    ARROW_RETURN_NOT_OK(CheckInterrupts());
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, scan->Next());
    if (!batch) return rows.Within(matches);
    std::vector<ArrayPtr> arrays(context.view->fields.size());
    for (int i = 0; i < batch->num_columns(); ++i) arrays[columns[i]] = batch->column(i);
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr passes, filter.Match(arrays, batch->num_rows()));
    const int64_t first = scan->position() - batch->num_rows();
    arrow::internal::VisitSetBitRunsVoid(passes->data()->buffers[1], 0, passes->length(),
                                         [&](int64_t row, int64_t count) {
                                           matches.Add({first + row, first + row + count});
                                           match_count += count;
                                         });
  }
  matches.Add({scan->position(), group.row_count});
  return rows.Within(matches);
}

}  // namespace

Result<WantedRows> ChooseRows(const ScanContext& context, const FileGroup& group,
                              const std::vector<int>& columns, const Filter* filter) {
  WantedRows wanted = {.filter = filter};
  if (group.chosen_rows) wanted.rows = group.RowsToRead();
  if (filter == nullptr) return wanted;

  // All rows of a group are alike in their partition, by which planning has chosen already.
  const std::optional<Filter> of_values = filter->Loosened([&](int column) {
    return !IsPartitionKey(*context.view->table, context.view->fields[column]);
  });
  if (!of_values) return wanted;
  RowSet rows = group.RowsToRead();
  ARROW_ASSIGN_OR_RAISE(
      const std::optional<RowSet> indexed,
      RowsByIndexes(*context.view, *context.stored_schemas, group, *of_values, IndexReach::kAll));
  if (indexed) wanted.rows = rows = rows.Within(*indexed);
  if (!IsWorthLookingFirst(group, columns, *of_values, rows)) return wanted;
  ARROW_ASSIGN_OR_RAISE(wanted.rows, LookForMatches(context, group, *of_values, rows));
  return wanted;
}

}  // namespace headrace
