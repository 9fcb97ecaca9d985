// A sparse batch has a place for each column of a table, so that all code can name a column by its
// position. The columns that it lacks are of Arrow's null type, and the others are canonical.
#pragma once

#include <span>
#include <vector>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include "columns/conform.h"
#include "columns/layouts.h"

namespace headrace {

/// Puts the columns of `narrow` at the positions `columns` of a sparse batch with `width` columns.
BatchPtr SparseRows(const arrow::RecordBatch& narrow, const std::vector<int>& columns,
                    size_t width);

/// A sparse batch of those arrays, which are null for the columns that it lacks.
BatchPtr SparseRows(std::vector<ArrayPtr> arrays, int64_t row_count);

inline bool HasColumn(const arrow::RecordBatch& sparse, int column) {
  return column < sparse.num_columns() &&
         sparse.column_data()[column]->type->id() != arrow::Type::NA;
}

/// A batch of just `fields`. Each column comes from the first of the batches that has it, or else
/// is all null. The batches have the same number of rows.
Result<BatchPtr> DenseRows(const std::vector<DataField>& fields,
                           const std::vector<const arrow::RecordBatch*>& sparse);

/// The same rows in memory of their own.
BatchPtr CopyOfRows(const arrow::RecordBatch& rows);

/// Gives some of `rows` new values, in the columns that both batches have. The rows follow each
/// other from the position `first`, and `values` has a row for each of the rising `positions` among
/// them.
BatchPtr PatchedRows(const BatchPtr& rows, int64_t first, std::span<const int64_t> positions,
                     const arrow::RecordBatch& values);

/// As PatchedRows, with the one row of `blank` for each of the positions.
BatchPtr BlankedRows(const BatchPtr& rows, int64_t first, std::span<const uint32_t> positions,
                     const arrow::RecordBatch& blank);

}  // namespace headrace
