#pragma once

#include "columns/layouts.h"
#include "headrace/types.h"

namespace headrace {

/// The elements of the arrays in a canonical column, or the values of its maps, one after another.
/// It lets a caller work on them as on a column, and put the results in their places.
class NestedItems {
 public:
  /// A column that is no ARRAY or MAP is its own items.
  static Result<NestedItems> Of(const ArrayPtr& column, const DataType& type);

  const ArrayPtr& items() const { return items_; }
  /// How many items the first `row_count` rows have.
  int64_t CountIn(int64_t row_count) const;
  /// The first `row_count` rows, with `replacements` for their items, as a column of that `type`.
  ArrayPtr With(const ArrayPtr& replacements, int64_t row_count, const ArrowTypePtr& type) const;

 private:
  std::shared_ptr<arrow::ListArray> lists_;  // Null if the column is its own items.
  ArrayPtr items_;
};

}  // namespace headrace
