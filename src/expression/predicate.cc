#include "headrace/predicate.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace headrace {

Predicate::Predicate(std::string column, Test test, List literals)
    : column_(std::move(column)), test_(test), literals_(std::move(literals)) {}

// Parts of the same kind are merged, so that a long chain does not nest.
Predicate::Predicate(Kind kind, std::vector<Predicate> parts) : kind_(kind) {
  for (Predicate& part : parts) {
    if (part.kind_ == kind) {
      std::ranges::move(part.parts_, std::back_inserter(parts_));
    } else {
      parts_.push_back(std::move(part));
    }
  }
}

Predicate Predicate::CompareColumns(std::string left, Test test, std::string right) {
  Predicate comparison(std::move(left), test);
  comparison.kind_ = Kind::kComparison;
  comparison.other_column_ = std::move(right);
  return comparison;
}

Predicate Predicate::And(std::vector<Predicate> parts) { return {Kind::kAnd, std::move(parts)}; }
Predicate Predicate::Or(std::vector<Predicate> parts) { return {Kind::kOr, std::move(parts)}; }

}  // namespace headrace
