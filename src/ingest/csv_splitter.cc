#include "ingest/csv_splitter.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/csv/options.h>
#include <arrow/io/interfaces.h>

#include "base/error.h"
#include "base/text.h"
#include "types/conform.h"

namespace headrace {
namespace {

constexpr int64_t kBlockBytes = int64_t{2} << 20;
constexpr size_t kMaxRowBytes = size_t{256} << 20;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string NameOfRow(int64_t number) {
  return number == 0 ? "the header" : Format("row {}", number);
}

// Where the first quoted cell starts that has more text after its closing quote. Arrow takes that
// text as part of the cell, so one stray quote would swallow every row up to the next.
std::optional<size_t> FindOverrunQuote(std::string_view rows) {
  const auto is_edge = [&](size_t i) {
    return i >= rows.size() || rows[i] == ',' || rows[i] == '\n' || rows[i] == '\r';
  };
  for (size_t open = rows.find('"'); open != std::string_view::npos;) {
    size_t close = open;
    if (open == 0 || is_edge(open - 1)) {
      close = rows.find('"', open + 1);
      while (close < rows.size() - 1 && rows[close + 1] == '"') close = rows.find('"', close + 2);
      if (close == std::string_view::npos || !is_edge(close + 1)) return open;
    }
    open = rows.find('"', close + 1);
  }
  return std::nullopt;
}

// What would make a header cell the wrong name, or show that the file is not plain CSV.
std::string_view FaultOf(const CsvCell& name, bool is_alone) {
  if (!IsUtf8(name.text) || name.text.find('\0') != std::string_view::npos) {
    return "is not UTF-8 text";
  }
  if (Trim(name.text).empty()) return "has no name; pandas leaves its index out with index=False";
  if (name.quoted) return "";
  if (name.text.find_first_of(is_alone ? ";\t|" : ";\t") != std::string_view::npos) {
    return "is not separated by commas; quote it if it is one name";
  }
  return Trim(name.text) == name.text ? "" : "has a space at its edge; quote it if that is meant";
}

}  // namespace

Result<CsvSplitter> CsvSplitter::Open(std::shared_ptr<arrow::io::RandomAccessFile> file) {
  CsvSplitter splitter;
  ARROW_ASSIGN_OR_RAISE(splitter.size_bytes_, file->GetSize());
  splitter.file_ = std::move(file);
  ARROW_RETURN_NOT_OK(splitter.ReadHeader());
  return splitter;
}

Status CsvSplitter::ReadHeader() {
  ARROW_RETURN_NOT_OK(ReadMore());
  if (unparsed_.starts_with(kByteOrderMark)) unparsed_.erase(0, kByteOrderMark.size());
  unparsed_.erase(0, unparsed_.find_first_not_of("\r\n"));
  if (unparsed_.empty()) return Error(ErrorKind::kInvalidData, "it is empty, with no header");
  ARROW_ASSIGN_OR_RAISE(const CsvBlock block, Parse(1));
  for (int column = 0; column < block.parser->num_cols(); ++column) {
    ARROW_RETURN_NOT_OK(block.ForEachCell(column, [&](const CsvCell& cell) {
      header_.emplace_back(cell.text);
      const std::string_view fault = FaultOf(cell, block.parser->num_cols() == 1);
      if (fault.empty()) return Status::OK();
      return Error(ErrorKind::kInvalidData, "column {} of the header, {}, {}", column + 1,
                   Quote(cell.text), fault);
    }));
  }
  return Status::OK();
}

Result<CsvBlock> CsvSplitter::Next() {
  if (!at_end_ && std::ssize(unparsed_) < kBlockBytes / 2) ARROW_RETURN_NOT_OK(ReadMore());
  return Parse(kMaxBatchRows);
}

Result<CsvBlock> CsvSplitter::Parse(int32_t max_rows) {
  Status ragged_row;
  auto options = arrow::csv::ParseOptions::Defaults();
  options.newlines_in_values = true;
  options.ignore_empty_lines = header_.size() != 1;  // With one column, such a line is a null.
  options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
    ragged_row = Error(ErrorKind::kInvalidData, "row {} has {} cells, but the header has {}: {}",
                       row.number, row.actual_columns, row.expected_columns, Quote(row.text));
    return arrow::csv::InvalidRowResult::Error;
  };
  const int32_t column_count = header_.empty() ? -1 : static_cast<int32_t>(header_.size());

  while (true) {
    // A carriage return at the edge of what is read may be half of a line end.
    std::string_view text = unparsed_;
    if (!at_end_ && text.ends_with('\r')) text.remove_suffix(1);
    CsvBlock block{std::make_unique<arrow::csv::BlockParser>(options, column_count,
                                                             next_row_number_, max_rows),
                   next_row_number_};
    uint32_t parsed_bytes = 0;
    const Status parsed = block.parser->Parse(text, &parsed_bytes);
    ARROW_RETURN_NOT_OK(ragged_row);
    // Arrow also fails when there is no whole row to count the columns of.
    if (!header_.empty()) {
      ARROW_RETURN_NOT_OK(Blame(parsed, ErrorKind::kInvalidData, NameOfRow(next_row_number_)));
    }
    if (const std::optional<size_t> open = FindOverrunQuote(text.substr(0, parsed_bytes))) {
      arrow::csv::BlockParser before(options, column_count, next_row_number_, max_rows);
      ARROW_UNUSED(before.Parse(text.substr(0, *open), &parsed_bytes));
      return Error(ErrorKind::kInvalidData, "{} has text after the closing quote of a cell: {}",
                   NameOfRow(next_row_number_ + before.num_rows()), Quote(text.substr(*open, 200)));
    }
    unparsed_.erase(0, parsed_bytes);
    next_row_number_ += block.row_count();
    if (block.row_count() > 0 || (at_end_ && unparsed_.empty())) return block;
    if (parsed_bytes > 0) continue;  // Blank lines alone.
    if (at_end_ || unparsed_.size() > kMaxRowBytes) {
      return Error(ErrorKind::kInvalidData, "{} {}: {}", NameOfRow(next_row_number_),
                   at_end_ ? "opens a quote that is never closed"
                           : "is longer than 256 MiB, or opens a quote that is never closed",
                   Quote(std::string_view(unparsed_).substr(0, unparsed_.find('\n'))));
    }
    ARROW_RETURN_NOT_OK(ReadMore());
  }
}

// The last line gets an end if it lacks one, so that only an open quote can leave text unparsed.
Status CsvSplitter::ReadMore() {
  const int64_t wanted_bytes = std::max<int64_t>(kBlockBytes, std::ssize(unparsed_));
  ARROW_ASSIGN_OR_RAISE(const auto bytes, file_->Read(wanted_bytes));
  unparsed_ += std::string_view(*bytes);
  read_bytes_ += bytes->size();
  at_end_ = bytes->size() < wanted_bytes;
  if (at_end_ && !unparsed_.empty() && !unparsed_.ends_with('\n')) unparsed_ += '\n';
  return Status::OK();
}

double CsvSplitter::fraction_read() const {
  return static_cast<double>(read_bytes_) / static_cast<double>(std::max(size_bytes_, read_bytes_));
}

}  // namespace headrace
