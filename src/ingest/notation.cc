#include "ingest/notation.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "ingest/number_text.h"
#include "types/type_traits.h"

namespace headrace {

// A dash is not among them, since accountants write it for zero.
bool Notation::IsNullWord(std::string_view text) const {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"na", "n/a", "#n/a", "<na>", "null", "none", "nan", "nat", "\\n"});
  if (null_texts) return text.empty() || std::ranges::count(*null_texts, text) > 0;
  return text.empty() || (text.size() <= 4 && !IsDigit(text[0]) &&
                          std::ranges::count(kWords, AsciiLower(text)) > 0);
}

bool Notation::IsAmbiguousNumber(std::string_view text) const {
  if (decimal_mark || text.find_first_of(has_semicolons ? ".," : ",") == std::string_view::npos)
    return false;
  return PlainNumber(text, '.') && PlainNumber(text, ',');
}

void Evidence::AddNumber(std::string_view text, const Notation& notation) {
  if (text.find_first_of(".,") == std::string_view::npos) return;
  const bool fits_point = PlainNumber(text, '.').has_value();
  const bool fits_comma = PlainNumber(text, ',').has_value();
  point_count += fits_point && !fits_comma ? 1 : 0;
  // Points alone, as in 192.168.100.200, are weak evidence.
  comma_count += fits_comma && !fits_point &&
                         (notation.has_semicolons || text.find(',') != std::string_view::npos)
                     ? 1
                     : 0;
  if (ambiguous_number.empty() && notation.IsAmbiguousNumber(text)) ambiguous_number = text;
}

void Evidence::AddMoment(std::string_view text, const Moment& moment) {
  has_day_first |= !moment.month_first;
  has_month_first |= !moment.day_first;
  if (!moment.Day(std::nullopt) && ambiguous_date.empty()) ambiguous_date = text;
}

void Evidence::AddColumn(std::span<const Cell> cells, const DataType& type,
                         const Notation& notation) {
  const bool takes_moments = type.kind() == TypeKind::kDate || IsTimestamp(type.kind());
  for (const Cell& cell : cells) {
    const std::string_view text = TrimCell(cell.text());
    if (const auto moment = takes_moments ? Moment::Parse(text) : std::nullopt)
      AddMoment(text, *moment);
    if (!IsNumeric(type.kind()) || cell.kind() == Cell::Kind::kNumber) continue;
    // Only one reading of "1,234" is a whole number.
    if (IsInteger(type.kind()) && notation.IsAmbiguousNumber(text) && !text.ends_with("000")) {
      ++(text.find(',') == std::string_view::npos ? comma_count : point_count);
    } else {
      AddNumber(text, notation);
    }
  }
}

void Evidence::Add(const Evidence& other) {
  point_count += other.point_count;
  comma_count += other.comma_count;
  has_day_first |= other.has_day_first;
  has_month_first |= other.has_month_first;
  if (ambiguous_number.empty()) ambiguous_number = other.ambiguous_number;
  if (ambiguous_date.empty()) ambiguous_date = other.ambiguous_date;
}

// A stray cell does not change the decimal mark, but a file that uses both has none.
void Evidence::Settle(Notation& notation) const {
  constexpr int64_t kMajority = 4;
  if (!notation.decimal_mark && point_count > kMajority * comma_count) notation.decimal_mark = '.';
  if (!notation.decimal_mark && comma_count > kMajority * point_count) notation.decimal_mark = ',';
  if (!notation.date_order && has_day_first != has_month_first)
    notation.date_order = has_day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

}  // namespace headrace
