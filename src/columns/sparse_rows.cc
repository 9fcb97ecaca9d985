#include "columns/sparse_rows.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/util.h>

#include "columns/column_buffer.h"
#include "types/arrow_mapping.h"

namespace headrace {

BatchPtr SparseRows(const arrow::RecordBatch& narrow, const std::vector<int>& columns,
                    size_t width) {
  std::vector<ArrayPtr> arrays(width);
  for (int i = 0; i < std::ssize(columns); ++i) arrays[columns[i]] = narrow.column(i);
  return SparseRows(std::move(arrays), narrow.num_rows());
}

BatchPtr SparseRows(std::vector<ArrayPtr> arrays, int64_t row_count) {
  arrow::FieldVector fields;
  for (ArrayPtr& array : arrays) {
    if (!array) array = std::make_shared<arrow::NullArray>(row_count);
    fields.push_back(arrow::field("", array->type()));
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), row_count, std::move(arrays));
}

Result<BatchPtr> DenseRows(const std::vector<DataField>& fields,
                           const std::vector<const arrow::RecordBatch*>& sparse) {
  const int64_t row_count = sparse[0]->num_rows();
  const std::shared_ptr<arrow::Schema> schema = ToArrowSchema(fields);
  std::vector<ArrayPtr> arrays(fields.size());
  for (int i = 0; i < std::ssize(fields); ++i) {
    const auto source =
        std::ranges::find_if(sparse, [&](const auto* rows) { return HasColumn(*rows, i); });
    ARROW_ASSIGN_OR_RAISE(arrays[i],
                          source != sparse.end()
                              ? (*source)->column(i)
                              : arrow::MakeArrayOfNull(schema->field(i)->type(), row_count));
  }
  return arrow::RecordBatch::Make(schema, row_count, std::move(arrays));
}

BatchPtr CopyOfRows(const arrow::RecordBatch& rows) {
  arrow::ArrayDataVector columns = rows.column_data();
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (!HasColumn(rows, i)) continue;
    const auto copy = ColumnBuffer::Make(columns[i]->type);
    copy->Append(*columns[i], {0, rows.num_rows()});
    columns[i] = copy->Finish();
  }
  return arrow::RecordBatch::Make(rows.schema(), rows.num_rows(), std::move(columns));
}

BatchPtr PatchedRows(const BatchPtr& rows, int64_t first, std::span<const int64_t> positions,
                     const arrow::RecordBatch& values) {
  if (positions.empty()) return rows;
  arrow::ArrayDataVector columns = rows->column_data();
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (!HasColumn(*rows, i) || !HasColumn(values, i)) continue;
    const auto patched = ColumnBuffer::Make(columns[i]->type);
    int64_t next_row = 0;
    for (int64_t begin = 0, end = 1; begin < std::ssize(positions); begin = end++) {
      while (end < std::ssize(positions) && positions[end] == positions[end - 1] + 1) ++end;
      const int64_t row = positions[begin] - first;
      if (next_row < row) patched->Append(*columns[i], {next_row, row - next_row});
      patched->Append(*values.column_data()[i], {begin, end - begin});
      next_row = row + (end - begin);
    }
    if (next_row < rows->num_rows())
      patched->Append(*columns[i], {next_row, rows->num_rows() - next_row});
    columns[i] = patched->Finish();
  }
  return arrow::RecordBatch::Make(rows->schema(), rows->num_rows(), std::move(columns));
}

BatchPtr BlankedRows(const BatchPtr& rows, int64_t first, std::span<const uint32_t> positions,
                     const arrow::RecordBatch& blank) {
  if (positions.empty()) return rows;
  const std::vector<uint32_t> zeros(positions.size());
  std::vector<ArrayPtr> blanks(blank.num_columns());
  for (int i = 0; i < blank.num_columns(); ++i) {
    if (!HasColumn(blank, i)) continue;
    const auto repeated = ColumnBuffer::Make(blank.column_data(i)->type);
    repeated->Append(*blank.column_data(i), {0, std::ssize(zeros), zeros.data()});
    blanks[i] = arrow::MakeArray(repeated->Finish());
  }
  return PatchedRows(rows, first, std::vector<int64_t>(positions.begin(), positions.end()),
                     *SparseRows(std::move(blanks), std::ssize(zeros)));
}

}  // namespace headrace
