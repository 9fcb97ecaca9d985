#include "ingest/infer/notation.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/text_scanner.h"
#include "columns/text/number_text.h"
#include "types/type_traits.h"

namespace headrace {

Status Notation::ApplyOptions(const FileOptions& files, const LoadOptions& load) {
  if (files.decimal_mark) decimal_mark = files.decimal_mark;
  if (files.date_order) date_order = files.date_order;
  takes_short_years = files.date_order.has_value();
  null_texts = files.null_texts;
  suggests_time_format = true;
  if (load.time_zone) {
    ARROW_ASSIGN_OR_RAISE(zone, InputZone::Named(*load.time_zone));
  }
  return TimeFormats::Compile(files.time_formats).Value(&time_formats);
}

std::optional<Moment> Notation::ReadByFormats(std::string_view text, bool takes_epoch) const {
  const TimeFormats::Reading stated = time_formats.ReadDate(text);
  if (stated.moment || stated.is_contested) return stated.moment;
  if (const auto instant = takes_epoch ? time_formats.ReadEpoch(text) : std::nullopt)
    return instant;
  const std::optional<Moment> usual = Moment::Parse(text);
  const bool is_order_stated = takes_short_years;
  return usual && time_formats.Allows(*usual, is_order_stated) ? usual : std::nullopt;
}

std::optional<int64_t> Notation::ReadTimeOfDay(std::string_view text) const {
  const TimeFormats::Reading stated = time_formats.ReadTimeOfDay(text);
  if (stated.moment) return stated.moment->nanos_of_day;
  return stated.is_contested ? std::nullopt : ParseTimeOfDay(text);
}

// A dash is not among the words for null, since accountants write it for zero.
bool Notation::IsListedAsNull(std::string_view text) const {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"na", "n/a", "#n/a", "<na>", "null", "none", "nan", "nat", "\\n"});
  if (null_texts) return std::ranges::count(*null_texts, text) > 0;
  return text.size() <= 4 && std::ranges::count(kWords, AsciiLower(text)) > 0;
}

bool Notation::IsAmbiguousNumber(std::string_view text) const {
  return !decimal_mark && (doubts_points || text.find(',') != std::string_view::npos) &&
         FitsBothMarks(text);
}

void Evidence::AddNumber(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos) return;
  const bool has_comma = text.find(',') != std::string_view::npos;
  const bool fits_point = PlainNumber(text, '.').has_value();
  const bool fits_comma = PlainNumber(text, ',').has_value();
  point_count += fits_point && !fits_comma ? 1 : 0;
  // Points alone, as in 192.168.100.200, are no evidence.
  comma_count += fits_comma && !fits_point && has_comma ? 1 : 0;
  if (!fits_point || !fits_comma) return;
  doubtful_point_count += has_comma ? 0 : 1;
  if (std::string& first = has_comma ? doubtful_comma : doubtful_point; first.empty()) first = text;
}

void Evidence::AddMoment(std::string_view text, const Moment& moment) {
  has_day_first |= !moment.month_first;
  has_month_first |= !moment.day_first;
  if (!moment.Day(std::nullopt) && ambiguous_date.empty()) ambiguous_date = text;
}

void Evidence::AddColumn(std::span<const Cell> cells, const DataType& type,
                         const Notation& notation) {
  if (cells.empty()) return;
  if (IsNumeric(type.kind())) {
    needs_mark |= !IsInteger(type.kind()) && cells[0].is_csv();
    for (const Cell& cell : cells) {
      if (cell.kind() == Cell::Kind::kNumber) continue;
      const std::string_view text = TrimCell(cell.text());
      AddNumber(text);
      // These points can only group digits, since the cell is known to be a number.
      comma_count += std::ranges::count(text, '.') > 1 && PlainNumber(text, ',') ? 1 : 0;
    }
    needs_mark |= !doubtful_point.empty() || !doubtful_comma.empty();
  } else if (type.kind() == TypeKind::kDate || IsTimestamp(type.kind())) {
    // Beside a stated format, the order of day and month is never guessed.
    if (notation.time_formats.has_dates()) return;
    bool has_year_first = false;
    for (const Cell& cell : cells) {
      const std::string_view text = TrimCell(cell.text());
      if (const std::optional<Moment> moment = Moment::Parse(text)) AddMoment(text, *moment);
      has_year_first |= TextScanner(text).Digits().size() >= 4;
    }
    needs_order |= !has_year_first || !ambiguous_date.empty();
  }
}

void Evidence::Add(const Evidence& other) {
  point_count += other.point_count;
  comma_count += other.comma_count;
  doubtful_point_count += other.doubtful_point_count;
  has_day_first |= other.has_day_first;
  has_month_first |= other.has_month_first;
  if (doubtful_point.empty()) doubtful_point = other.doubtful_point;
  if (doubtful_comma.empty()) doubtful_comma = other.doubtful_comma;
  if (ambiguous_date.empty()) ambiguous_date = other.ambiguous_date;
}

std::string_view Evidence::AmbiguousNumber(const Notation& notation) const {
  if (notation.decimal_mark) return {};
  return doubtful_comma.empty() && notation.doubts_points ? doubtful_point : doubtful_comma;
}

// A stray cell does not change the decimal mark, but a file that uses both has none.
void Evidence::Settle(Notation& notation) const {
  constexpr int64_t kMajority = 4;
  if (!notation.decimal_mark && point_count > kMajority * comma_count) notation.decimal_mark = '.';
  if (!notation.decimal_mark && comma_count > kMajority * point_count) {
    // A few cells like "38,40" must not turn many like 1.250 into thousands.
    notation.doubts_points = true;
    if (notation.has_semicolons || comma_count >= doubtful_point_count) notation.decimal_mark = ',';
  }
  if (!notation.date_order && has_day_first != has_month_first)
    notation.date_order = has_day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

}  // namespace headrace
