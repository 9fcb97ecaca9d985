#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "headrace/types.h"
#include "ingest/cell.h"
#include "ingest/notation.h"

namespace headrace {

/// The types that all cells of a column would survive. A column is STRING unless another type gives
/// back every cell, so codes like 002272 and ids too long for a BIGINT stay text.
class Shape {
 public:
  struct Field;

  /// Fails only beyond a limit. JSON that is not valid is left for the parser to report.
  Status Add(const Cell& cell, const Notation& notation, int depth = 0);

  /// These are for the shape of a table's row, which has the depth 0.
  Status AddFields(Shape other, int depth = 0);
  Shape& FieldNamed(std::string_view name);
  std::vector<Field>& fields() { return fields_; }
  const std::vector<Field>& fields() const { return fields_; }

  /// That of the numbers, dates and times in here.
  Evidence evidence() const;

  /// Keeps the types that fit a file's notation, or fails if its values hang on what that leaves
  /// open. Shapes of different files may be added up only after this.
  Status Settle(const Notation& notation);

  bool has_values() const { return value_count_ > 0; }
  DataType ToType() const;

  /// The cell that made text of a column after many others had not, if there is one.
  std::optional<std::string> LateMisfit() const;

 private:
  Status Add(Shape other, int depth);
  Status AddAny(const Cell& cell, const Notation& notation, int depth);
  uint32_t TypesOfText(const Cell& cell, const Notation& notation);
  uint32_t TypesOfShortNumber(std::string_view text);
  uint32_t TypesOfNumber(std::string_view text);
  uint32_t TypesOfMoment(std::string_view text, const Notation& notation);
  Status AddMembers(const Cell& object, const Notation& notation, int depth);
  Status LimitFields(int depth);
  Shape& item();

  uint32_t types_ = ~0U;     // A bit for each that is still possible.
  int64_t value_count_ = 0;  // Until none was.
  std::optional<std::string> misfit_;
  Evidence evidence_;
  std::vector<Field> fields_;
  std::map<std::string, size_t, std::less<>> positions_;
  std::vector<Shape> item_;  // One, for an array or a map.
};

struct Shape::Field {
  std::string name;
  Shape shape;
};

}  // namespace headrace
