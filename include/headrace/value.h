#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include <arrow/util/decimal.h>

namespace headrace {

/// The content of a binary column. Text is a plain std::string, in UTF-8.
struct Bytes {
  std::string data;
  auto operator<=>(const Bytes&) const = default;
};

/// The number `unscaled` / 10^`scale`.
struct Decimal {
  arrow::Decimal128 unscaled;
  int32_t scale = 0;
  bool operator==(const Decimal&) const = default;
};

struct Date {
  int32_t days_since_epoch = 0;
  auto operator<=>(const Date&) const = default;
};

struct Time {
  int64_t nanos_of_day = 0;
  auto operator<=>(const Time&) const = default;
};

struct Timestamp {
  int64_t millis_since_epoch = 0;
  int32_t nanos_of_milli = 0;  ///< From 0 to 999,999.
  bool zoned = false;          ///< An instant in UTC, rather than a wall clock.
  auto operator<=>(const Timestamp&) const = default;
};

struct Value;

/// An ARRAY or VECTOR, or a ROW by position.
using List = std::vector<Value>;

/// A MAP or MULTISET, or a ROW or VARIANT by name.
struct Entries {
  List keys;
  List values;
  bool operator==(const Entries&) const;
};

/// One cell. The default is null.
struct Value : std::variant<std::monostate, bool, int64_t, double, Decimal, std::string, Bytes,
                            Date, Time, Timestamp, List, Entries> {
  using variant::variant;

  bool is_null() const { return std::holds_alternative<std::monostate>(*this); }

  /// Text for messages: ISO dates and times, and quoted strings. Long values are cut short.
  std::string ToString() const;
};

}  // namespace headrace
