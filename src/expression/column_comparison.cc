#include "expression/column_comparison.h"

#include <optional>
#include <utility>

#include <arrow/array.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/array_values.h"
#include "columns/zero_value.h"
#include "expression/sort_key.h"

namespace headrace {

ColumnComparison::ColumnComparison(Predicate::Test test, Side left, Side right)
    : left_(std::move(left)), right_(std::move(right)) {
  using enum Predicate::Test;
  passes_less_ = test == kLessThan || test == kLessOrEqual || test == kNotEqual;
  passes_equal_ = test == kEqual || test == kLessOrEqual || test == kGreaterOrEqual;
  passes_greater_ = test == kGreaterThan || test == kGreaterOrEqual || test == kNotEqual;
}

Result<ColumnComparison> ColumnComparison::Make(Predicate::Test test,
                                                const std::vector<DataField>& fields, int left,
                                                int right) {
  ColumnComparison comparison(test, {left, fields[left].type}, {right, fields[right].type});
  if (!comparison.passes_less_ && !comparison.passes_equal_ && !comparison.passes_greater_)
    return Error(ErrorKind::kInvalidArgument, "two columns can be compared only by their order");
  if (PlaceOf(ZeroOf(fields[right].type), fields[left].type)) return comparison;
  return Error(ErrorKind::kInvalidArgument, "column {} is {}, and cannot be compared with {}, a {}",
               Quote(fields[left].name), fields[left].type.ToString(), Quote(fields[right].name),
               fields[right].type.ToString());
}

void ColumnComparison::Match(const std::vector<ArrayPtr>& arrays, std::span<uint8_t> passes) const {
  for (int64_t row = 0; row < std::ssize(passes); ++row) {
    const auto place_of = [&](const Side& side) {
      return PlaceOf(ValueAt(*arrays[side.column]->data(), row, side.type), left_.type);
    };
    const std::optional<KeyPlace> left = place_of(left_);
    const std::optional<KeyPlace> right = place_of(right_);
    if (!left || !right) continue;
    bool is_passed = passes_equal_;
    if (left->first_not_below < right->first_not_below) is_passed = passes_less_;
    if (left->first_not_below >= right->first_above) is_passed = passes_greater_;
    passes[row] = is_passed ? 1 : 0;
  }
}

}  // namespace headrace
