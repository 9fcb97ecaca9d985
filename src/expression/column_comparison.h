#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "columns/layouts.h"
#include "headrace/error.h"
#include "headrace/predicate.h"

namespace headrace {

/// A test that compares two columns of a row. It passes the rows that would pass if the value of
/// the right column were a literal.
class ColumnComparison {
 public:
  /// `left` and `right` are positions among `fields`.
  static Result<ColumnComparison> Make(Predicate::Test test, const std::vector<DataField>& fields,
                                       int left, int right);

  /// Sets the byte of each row that passes to 1. `arrays` are as Filter::Match takes them.
  void Match(const std::vector<ArrayPtr>& arrays, std::span<uint8_t> passes) const;

 private:
  struct Side {
    int column;
    DataType type;
  };

  ColumnComparison(Predicate::Test test, Side left, Side right);

  Side left_;
  Side right_;
  bool passes_less_;
  bool passes_equal_;
  bool passes_greater_;
};

}  // namespace headrace
