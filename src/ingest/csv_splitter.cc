#include "ingest/csv_splitter.h"

#include <algorithm>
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
      if (IsUtf8(cell.text) && cell.text.find('\0') == std::string_view::npos) return Status::OK();
      return Error(ErrorKind::kInvalidData, "the header {} is not UTF-8 text", Quote(cell.text));
    }));
  }
  if (header_.size() == 1 && header_[0].find_first_of(";\t|") != std::string::npos) {
    return Error(ErrorKind::kInvalidData, "the header {} is not separated by commas",
                 Quote(header_[0]));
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
    if (!header_.empty())
      ARROW_RETURN_NOT_OK(Blame(parsed, ErrorKind::kInvalidData, NameOfRow(next_row_number_)));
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
