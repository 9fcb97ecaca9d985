#pragma once

#include <cstdint>
#include <vector>

#include "ingest/input_reader.h"
#include "ingest/text/text_format.h"

namespace headrace {

/// Parses blocks of text by the types of a table. It is safe to share between threads.
///
/// A record of two bytes is a null in every column, so a block may stand for far more values than
/// fit in memory. Each call parses only as many records as make a batch of bounded size.
class BlockParser {
 public:
  struct Column {
    DataField field;
    bool is_stated = false;       ///< Every batch has the column, whether or not its records do.
    bool is_checked_key = false;  ///< See CheckKeyCells.
    bool is_awaited = false;      ///< The table lacks it, so it is left out and must be null.
  };

  /// A block, some of which is yet to be parsed.
  struct Work {
    TextBlock rest;
    size_t max_rows = SIZE_MAX;  ///< How many records to try next.
    int64_t skipped_count = 0;
  };

  /// `format` and `notation` must outlive this.
  BlockParser(const TextFormat& format, const Notation& notation, std::vector<Column> columns);

  const std::vector<Column>& columns() const { return columns_; }
  const NameIndex& names() const { return names_; }

  /// How many values a row of nulls takes.
  int64_t row_width() const { return row_width_; }

  /// The cells of as many of the first records as one batch takes.
  CellTable Split(std::string_view text) const;

  /// Takes one or more records off `work`. A record that is too large for a usual batch is parsed
  /// only if `is_alone` says that no other thread is parsing. Otherwise nothing is returned.
  Result<std::optional<InputRows>> ParseSome(Work& work, bool is_alone) const;

  /// As ParseSome, and adds the cells to the shape of their `row`. It takes all of `work` or fails.
  Result<std::optional<InputRows>> SurveyAndParse(Work& work, Shape& row) const;

 private:
  static InputRows TakeOff(Work& work, const CellTable& cells, InputRows rows);

  Result<InputRows> ParseRecords(CellTable& cells, int64_t max_values) const;
  Result<BatchPtr> ParseCells(CellTable& cells, int64_t max_values) const;

  const TextFormat* format_;
  const Notation* notation_;
  std::vector<Column> columns_;
  NameIndex names_;
  int64_t row_width_ = 0;
  size_t max_rows_;
};

}  // namespace headrace
