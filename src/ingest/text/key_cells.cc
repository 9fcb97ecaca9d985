#include "ingest/text/key_cells.h"

#include <algorithm>
#include <optional>
#include <string>

#include "base/format.h"
#include "base/text.h"
#include "columns/text/full_width.h"
#include "columns/text/number_text.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Programs write a whole float as 1.0, but no other fraction with a zero at its end.
bool HasSpareZero(std::string_view plain) {
  const std::string_view digits = plain.substr(0, plain.find('e'));
  return digits.find('.') != std::string_view::npos && digits.ends_with('0') &&
         !digits.ends_with(".0");
}

// Whether a float of this kind prints with the digits of `plain`, so that no other number that
// passes has its value.
bool KeepsDigits(std::string_view plain, TypeKind kind) {
  const std::string digits = SignificantDigits(plain);
  const auto keeps = [&](auto number) {
    return !number || SignificantDigits(Format("{}", *number)) == digits;
  };
  return kind == TypeKind::kFloat ? keeps(ParseNumber<float>(plain))
                                  : keeps(ParseNumber<double>(plain));
}

bool MayBeCode(const Cell& cell, TypeKind kind, char mark) {
  const std::string_view text = TrimCell(cell.text());
  if (!IsFloating(kind) && !text.starts_with('0') && std::ranges::all_of(text, IsDigit))
    return false;
  if (const std::string narrow = NarrowFullWidth(text); narrow != text)
    return PlainNumber(TrimCell(narrow), mark).has_value();
  const bool is_json_number = cell.kind() == Cell::Kind::kNumber;
  const std::optional<std::string> plain = PlainNumber(text, is_json_number ? '.' : mark);
  if (!plain) return false;
  if (IsFloating(kind) && !KeepsDigits(*plain, kind)) return true;
  return !is_json_number && (!IsOnlyANumber(text) || (IsFloating(kind) && HasSpareZero(*plain)));
}

}  // namespace

void CheckKeyCells(std::span<const Cell> cells, const DataType& type, const Notation& notation,
                   Faults& faults) {
  for (const Cell& cell : cells) {
    if (!MayBeCode(cell, type.kind(), notation.decimal_mark.value_or('.'))) continue;
    faults.Add(&cell - cells.data(), [&] {
      return Format(
          "{0} may be a code, and as {1} would be one key with others; codes need a STRING key, "
          "and `column_types` COLUMN={1} says that these are numbers",
          Quote(cell.text()), type.WithNullable(true).ToString());
    });
  }
}

}  // namespace headrace
