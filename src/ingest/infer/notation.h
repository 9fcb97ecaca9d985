#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "columns/text/time_text.h"
#include "headrace/load.h"
#include "ingest/infer/time_formats.h"
#include "ingest/text/cell.h"
#include "types/input_zone.h"

namespace headrace {

/// How one file spells its values.
struct Notation {
  /// Sets what the user's options say of the notation.
  Status ApplyOptions(const FileOptions& files, const LoadOptions& load);

  /// What trimmed text stands for in a column of dates or timestamps: by a stated format if one
  /// fits, and otherwise by its usual spelling. A count from 1970 is read only if `takes_epoch`.
  std::optional<Moment> ReadMoment(std::string_view text, bool takes_epoch) const {
    return time_formats.empty() ? Moment::Parse(text) : ReadByFormats(text, takes_epoch);
  }
  std::optional<Moment> ReadByFormats(std::string_view text, bool takes_epoch) const;
  /// The same for a time of day, in nanoseconds.
  std::optional<int64_t> ReadTimeOfDay(std::string_view text) const;

  /// Whether a cell of a text column is null.
  bool IsNullText(const Cell& cell) const {
    if (cell.kind() != Cell::Kind::kBare && (cell.kind() != Cell::Kind::kQuoted || !quotes_all))
      return cell.kind() == Cell::Kind::kNull;
    return cell.text().empty() ? !has_empty_text : null_texts && IsListedAsNull(cell.text());
  }

  /// Whether trimmed text stands for null in a column that is not text.
  bool IsNullWord(std::string_view text) const {
    return text.empty() || ((null_texts || !IsDigit(text[0])) && IsListedAsNull(text));
  }
  bool IsListedAsNull(std::string_view text) const;

  /// Whether the value of `text` hangs on a decimal mark that is not known.
  bool IsAmbiguousNumber(std::string_view text) const;

  /// Whether the two agree in all that Evidence can settle.
  bool IsSettledLike(const Notation& other) const {
    return decimal_mark == other.decimal_mark && date_order == other.date_order &&
           doubts_points == other.doubts_points;
  }

  std::optional<char> decimal_mark;  ///< If it is not known, numbers need a point.
  std::optional<DateOrder> date_order;
  bool takes_short_years = false;
  TimeFormats time_formats;
  bool suggests_time_format = false;  ///< The option holds for these cells, so messages name it.
  std::optional<InputZone> zone;
  std::optional<std::vector<std::string>> null_texts;
  /// Cells are separated by semicolons, as in files with decimal commas.
  bool has_semicolons = false;
  bool doubts_points = false;   ///< "1.234" is ambiguous, as "1,234" always is.
  bool has_empty_text = false;  ///< An empty cell of a text column is no null.
  bool quotes_all = false;      ///< Every cell is quoted, so `""` is the only way to write a null.
  /// The columns whose values may have any shape, and tell nothing of the notation.
  std::set<std::string, std::less<>> variant_columns;
};

inline constexpr std::string_view kAmbiguousNumber =
    "may have a decimal mark or a thousands separator; set `decimal` to '.' or ','";
inline constexpr std::string_view kAmbiguousDate =
    "may have the day or the month first; set `date_order` to 'dmy' or 'mdy'";

/// What the cells of a column say of their file's notation.
struct Evidence {
  /// These take trimmed text.
  void AddNumber(std::string_view text);
  void AddMoment(std::string_view text, const Moment& moment);

  /// Adds the evidence in the cells of a column whose type is known.
  void AddColumn(std::span<const Cell> cells, const DataType& type, const Notation& notation);

  void Add(const Evidence& other);

  /// Fills in what `notation` leaves open, as far as this tells.
  void Settle(Notation& notation) const;

  /// Whether further cells of the columns that were added could tell no more.
  bool IsSettledBy(const Notation& notation) const {
    return (notation.decimal_mark || !needs_mark) && (notation.date_order || !needs_order);
  }

  /// A cell that `notation` cannot read. Empty if there is none.
  std::string_view AmbiguousNumber(const Notation& notation) const;

  int64_t point_count = 0;
  int64_t comma_count = 0;
  int64_t doubtful_point_count = 0;
  bool needs_mark = false;
  bool needs_order = false;
  bool has_day_first = false;
  bool has_month_first = false;
  /// The first cells that could be read both ways.
  std::string doubtful_point;
  std::string doubtful_comma;
  std::string ambiguous_date;
};

}  // namespace headrace
