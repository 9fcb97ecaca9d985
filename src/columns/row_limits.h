#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "columns/array_values.h"

namespace headrace {

/// What a file format cannot hold of rows that fit their table.
struct RowLimits {
  /// With 1 GiB, no buffer outgrows its 32-bit offsets and no page the size that Parquet allows.
  int64_t max_row_bytes = int64_t{1} << 30;

  /// Sees each array of these kinds in a canonical column. Its error says what is wrong with some
  /// row.
  std::vector<TypeKind> watched_kinds = {};
  ArrayVisitor check_values = {};

  /// What both these limits and the `other` allow.
  RowLimits And(const RowLimits& other) const;
  /// Whether CheckColumn has anything to look at in a column of that type.
  bool Watches(const DataType& type) const;

  Status CheckColumn(const arrow::Array& column, const DataType& type) const;
};

/// Each `max_row_bytes` bounds the columns that have it or a lower one, taken together. `limits`
/// has an entry for each column. Messages give the first row the number `row_number`.
Status CheckRowSizes(const arrow::RecordBatch& rows, const std::vector<RowLimits>& limits,
                     int64_t row_number);
Status CheckRowSize(const List& row, const std::vector<RowLimits>& limits, int64_t row_number);

/// Fails, naming the column, if it has at any depth a type for which `is_refused`.
Status RefuseTypes(const std::vector<DataField>& fields, std::string_view format,
                   const std::function<bool(const DataType&)>& is_refused);

}  // namespace headrace
