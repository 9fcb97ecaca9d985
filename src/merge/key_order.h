#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include <arrow/array/data.h>

namespace headrace {

/// Compares the keys in one batch with those in another, in the order of NormalKeys. It converts
/// nothing beforehand, so it suits a search that looks at few of the rows.
class KeyOrder {
 public:
  /// Each side has a canonical array without nulls for each column of the key.
  KeyOrder(const arrow::ArrayDataVector& left, const arrow::ArrayDataVector& right);

  std::strong_ordering operator()(int64_t left_row, int64_t right_row) const {
    for (const Column& column : columns_) {
      const auto order = column.compare(*column.left, left_row, *column.right, right_row);
      if (std::is_neq(order)) return order;
    }
    return std::strong_ordering::equal;
  }

 private:
  using Compare = std::strong_ordering (*)(const arrow::ArrayData&, int64_t,
                                           const arrow::ArrayData&, int64_t);
  struct Column {
    std::shared_ptr<arrow::ArrayData> left;
    std::shared_ptr<arrow::ArrayData> right;
    Compare compare;
  };
  static Compare CompareOf(arrow::Type::type type);

  std::vector<Column> columns_;
};

}  // namespace headrace
