#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "ingest/text/cell.h"

namespace headrace {

/// One record, without its line end.
struct CsvRecord {
  /// Whether no cell has anything in it, or quotes round it.
  bool is_blank() const;

  std::string_view text;
  std::vector<Cell> cells;
  std::string_view fault;  ///< Empty if the syntax is sound.
};

/// How a file marks off its cells. A quote counts only at the start of a cell, and lines end in any
/// way.
struct CsvSyntax {
  /// The size of the longest start of `text` that is whole records.
  size_t SizeOfRecords(std::string_view text) const;

  /// Takes the first record off `text`.
  void TakeRecord(std::string_view& text, CsvRecord& record, Unescaped& unescaped) const;

  /// Whether `record` spans lines that would be rows of `min_width` to `max_width` cells if its
  /// quotes were text. One row that starts with a quote and a later one that ends with an inch
  /// mark make such a record.
  bool MayEncloseRows(std::string_view record, size_t min_width, size_t max_width) const;

  char separator = ',';
  char quote = '"';
  /// Inside quotes, a backslash escapes too, beside doubled quotes.
  bool backslash_escapes = false;
  bool skips_spaces = false;  ///< Spaces at the start of a cell are skipped.
};

/// Splits runs of the records that most files are made of, a column at a time. Such a record is one
/// line with a line end and `width` cells, and has quotes only as the first and last byte of a
/// cell.
class PlainRecords {
 public:
  /// REQUIRES: `width` is positive.
  PlainRecords(const CsvSyntax& syntax, size_t width) : syntax_(syntax), width_(width) {}

  /// Takes up to `max_count` records off `text`, and stops at one that is not plain or not wanted.
  void Take(std::string_view& text, size_t max_count,
            const std::function<bool(std::string_view)>& is_wanted);

  /// These give the records that were last taken, as CsvSyntax::TakeRecord would.
  const std::vector<std::string_view>& records() const { return records_; }
  void AppendColumn(size_t column, Cells& cells) const;

 private:
  struct CellEnd {
    const char* byte;  // The separator or line end.
  };

  CsvSyntax syntax_;
  size_t width_;
  std::vector<std::string_view> records_;
  PodVector<CellEnd> ends_;  // Of their cells, row by row.
};

}  // namespace headrace
