#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/types.h"
#include "headrace/value.h"

namespace headrace {

/// A condition on the columns of a row. As in SQL, a null passes no test but kIsNull.
///
/// A literal is compared by value, so it need not fit its column: `n < 1.5` works on integers.
/// Floats have Java Paimon's order, in which NaN is the largest number and -0.0 is below 0.0.
class Predicate {
 public:
  /// Later releases may add tests.
  enum class Test : uint8_t {
    kIsNull,
    kIsNotNull,
    // This test and the following ones take one literal.
    kEqual,
    kNotEqual,
    kLessThan,
    kLessOrEqual,
    kGreaterThan,
    kGreaterOrEqual,
    kStartsWith,
    kEndsWith,
    kContains,
    kLike,  ///< `%` is any text, `_` any one character, and `\` escapes the next.
    // The two range tests take two literals, and include both.
    kBetween,
    kNotBetween,
    // The two list tests take any number of literals.
    kIn,
    kNotIn,
  };

  Predicate(std::string column, Test test, List literals = {});

  /// Reads a condition on `fields` in SQL, such as "n > 1 and not (city in ('Oslo', 'Bern'))".
  /// docs/reading.md has the grammar.
  static Result<Predicate> Parse(std::string_view text, const std::vector<DataField>& fields);

  /// Compares two columns of each row, by one of the tests from kEqual to kGreaterOrEqual.
  static Predicate CompareColumns(std::string left, Test test, std::string right);

  static Predicate And(std::vector<Predicate> parts);
  static Predicate Or(std::vector<Predicate> parts);

 private:
  friend class Filter;

  enum class Kind : uint8_t { kTest, kComparison, kAnd, kOr };

  Predicate(Kind kind, std::vector<Predicate> parts);

  Kind kind_ = Kind::kTest;
  std::string column_;
  Test test_ = Test::kIsNull;
  List literals_;
  std::string other_column_;
  std::vector<Predicate> parts_;
};

}  // namespace headrace
