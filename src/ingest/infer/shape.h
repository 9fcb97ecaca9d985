#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "headrace/types.h"
#include "ingest/infer/notation.h"
#include "ingest/text/cell.h"

namespace headrace {

/// The types that all cells of a column would survive. A column is STRING unless another type gives
/// back every cell, so codes like 002272 and ids too long for a BIGINT stay text.
class Shape {
 public:
  struct Field;

  /// Fails only beyond a limit. JSON that is not valid is left for the parser to report.
  Status Add(const Cell& cell, const Notation& notation) {
    return Add(cell, notation, {0, &memory_bytes_});
  }

  /// These are for the shape of a table's row.
  Status AddColumn(std::string_view name, std::span<const Cell> cells, const Notation& notation);
  Status AddFields(Shape other);
  Shape& FieldNamed(std::string_view name) { return FieldNamed(name, {0, &memory_bytes_}); }
  std::vector<Field>& fields() { return fields_; }
  const std::vector<Field>& fields() const { return fields_; }

  /// What the numbers, dates and times in this shape say of the file's notation.
  Evidence evidence() const;

  /// Keeps the types that fit a file's notation, or fails if its values hang on what that leaves
  /// open. Shapes of different files may be added up only after this.
  Status Settle(const Notation& notation);

  bool has_values() const { return value_count_ > 0; }
  DataType ToType() const;

  /// For a key, where cells that differ must have values that differ: leaves it numeric only if all
  /// are whole numbers in plain digits, or JSON's numbers. 345.1 and 345.10 may be two codes.
  void RequireDistinctKeys();

  /// The cell that made text of a column whose other cells mostly suggest a type, if there is one.
  std::optional<std::string> Misfit() const;

 private:
  // Where a shape lies in the outermost one.
  struct Place {
    Place Inside() const { return {depth + 1, memory_bytes}; }

    int depth;
    size_t* memory_bytes;  // The memory count of the outermost shape.
  };

  Status Add(const Cell& cell, const Notation& notation, Place place);
  Status Add(Shape other, Place place);
  size_t AddWhileUsual(std::span<const Cell> cells, const Notation& notation);
  bool AddUsual(const Cell& cell, const Notation& notation);
  Status AddAny(const Cell& cell, const Notation& notation, Place place);
  uint32_t TypesOf(const Cell& cell, const Notation& notation);
  uint32_t UsualTypesOf(const Cell& cell, const Notation& notation);
  uint32_t TypesOfUsualNumber(std::string_view text);
  uint32_t TypesOfNumber(std::string_view text);
  uint32_t TypesOfMoment(std::string_view text, const Notation& notation);
  Status AddMembers(const Cell& object, const Notation& notation, Place place);
  Status AddFields(Shape other, Place place);
  Status LimitFields(Place place);
  Shape& FieldNamed(std::string_view name, Place place);
  Shape& item(Place place);
  size_t MemoryInside() const;
  bool is_final() const;  // Whether no further cell can change anything.
  bool IsStated() const;  // Whether every cell fits a stated pattern of a date or time.

  uint32_t types_ = ~0U;     // A bit for each type that is still possible.
  int64_t value_count_ = 0;  // The values that were seen while some type was still possible.
  // The start of the first value, and once no type is left, of the value that ruled out the last.
  std::string example_;
  bool has_misfit_ = false;
  // Of the first few values after the misfit, how many there are, and how many suggest some type.
  int later_count_ = 0;
  int later_typed_count_ = 0;
  // A CSV cell had a number that could be spelt in other ways too.
  bool has_loose_number_ = false;
  Evidence evidence_;
  std::vector<Field> fields_;
  std::map<std::string, size_t, std::less<>> positions_;
  std::vector<Shape> item_;  // The one shape of the items, for an array or a map.
  size_t memory_bytes_ = 0;  // In the outermost shape, about what all those inside it take.
};

struct Shape::Field {
  std::string name;
  Shape shape;
};

}  // namespace headrace
