#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/csv/parser.h>
#include <arrow/io/type_fwd.h>

#include "base/bytes.h"
#include "headrace/error.h"

namespace headrace {

struct CsvCell {
  std::string_view text;
  bool quoted;
  int64_t row_number;  ///< From 1, the row after the header.
};

/// Some whole rows of a file.
struct CsvBlock {
  int64_t row_count() const { return parser->num_rows(); }

  /// Calls `visit`, which returns a Status, for each cell of a column.
  template <typename Visit>
  Status ForEachCell(int column, const Visit& visit) const {
    int64_t row_number = first_row_number;
    Status status;
    // Arrow would reword an error that passed through it. Newer ones pass more arguments.
    ARROW_RETURN_NOT_OK(
        parser->VisitColumn(column, [&](const uint8_t* data, uint32_t size, bool quoted, auto...) {
          if (status.ok()) status = visit(CsvCell{AsText(data, size), quoted, row_number++});
          return Status::OK();
        }));
    return status;
  }

  std::unique_ptr<arrow::csv::BlockParser> parser;
  int64_t first_row_number;
};

/// Cuts plain CSV into cells, a block at a time: a header, commas, and double quotes around cells
/// that hold commas, quotes or line breaks.
class CsvSplitter {
 public:
  static Result<CsvSplitter> Open(std::shared_ptr<arrow::io::RandomAccessFile> file);

  const std::vector<std::string>& header() const { return header_; }

  void CountFrom(int64_t row_number) { next_row_number_ = row_number; }

  /// A block of no rows is the end.
  Result<CsvBlock> Next();

  double fraction_read() const;

 private:
  CsvSplitter() = default;

  Status ReadHeader();
  Result<CsvBlock> Parse(int32_t max_rows);
  Status ReadMore();

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  int64_t size_bytes_ = 0;
  int64_t read_bytes_ = 0;
  bool at_end_ = false;
  std::string unparsed_;
  std::vector<std::string> header_;
  int64_t next_row_number_ = 0;  // The header is row 0.
};

}  // namespace headrace
