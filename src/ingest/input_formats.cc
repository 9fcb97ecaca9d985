#include "ingest/input_formats.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ingest/source/text_decoding.h"

namespace headrace {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

constexpr auto kByExtension = std::to_array<Pair>({{".csv", "csv"},
                                                   {".tsv", "csv"},
                                                   {".json", "json"},
                                                   {".jsonl", "json"},
                                                   {".ndjson", "json"},
                                                   {".parquet", "parquet"},
                                                   {".orc", "orc"},
                                                   {".avro", "avro"},
                                                   {".arrow", "arrow"}});
constexpr auto kByStart = std::to_array<Pair>({{"PAR1", "parquet"},
                                               {"ORC", "orc"},
                                               {"Obj\x01", "avro"},
                                               {"ARROW1", "arrow"},
                                               {kArrowStreamMark, "arrow"}});
constexpr auto kRefused = std::to_array<Pair>({{"%PDF-", "a PDF"},
                                               {"SQLite format 3", "a database"},
                                               {"ID;PWXL", "a workbook"},
                                               {"BZh91AY", "compressed with bzip2"},
                                               {"\xFD"
                                                "7zXZ",
                                                "compressed with xz"}});

}  // namespace

std::string ExtensionOf(const std::string& name) {
  std::filesystem::path path = AsciiLower(name);
  if (path.extension() == ".gz" || path.extension() == ".zst") path = path.stem();
  return path.extension().string();
}

// A header may well start with "ORCID".
Result<std::string> DetectInputFormat(const std::string& path, std::string_view start) {
  const bool is_binary =
      std::ranges::any_of(start.substr(0, 256), [](char c) { return c >= 0 && c < '\t'; });
  for (const auto& [mark, format] : kByStart) {
    if (is_binary && start.starts_with(mark)) return std::string(format);
  }
  if (start.starts_with(kZipMark)) return "xlsx";
  if (start.starts_with("\xD0\xCF\x11\xE0")) {
    return Error(ErrorKind::kUnsupported,
                 "it is a workbook that has a password or is in the old .xls format; save it as "
                 ".xlsx without a password, or as CSV");
  }
  for (const auto& [mark, what] : kRefused) {
    if (start.starts_with(mark))
      return Error(ErrorKind::kUnsupported, "it is {}; unpack it, or save it as CSV", what);
  }
  const auto* known = std::ranges::find(kByExtension, ExtensionOf(path), &Pair::first);
  return std::string(known == kByExtension.end() ? "" : known->second);
}

Status CheckFileOptions(const FileOptions& files, const LoadOptions& options) {
  const auto is_mark = [](char c) {
    return c != '\n' && c != '\r' && static_cast<uint8_t>(c) < 0x80;
  };
  if (files.encoding) ARROW_RETURN_NOT_OK(CheckEncoding(*files.encoding));
  const char quote = files.quote.value_or('"');
  std::string_view fault;
  if (files.format && files.format != "xlsx" &&
      std::ranges::count(kByExtension, *files.format, &Pair::second) == 0) {
    fault =
        "the format must be csv, json, xlsx, parquet, orc, avro, arrow, debezium-json or "
        "canal-json";
  } else if (files.decimal_mark.value_or('.') != '.' && files.decimal_mark != ',') {
    fault = "the decimal mark must be a point or a comma";
  } else if (!is_mark(quote) || !is_mark(files.separator.value_or(',')) ||
             files.separator == quote) {
    fault = "the separator and the quote must be two different ASCII characters, and no line ends";
  } else if (files.header_line.value_or(1) < 1) {
    fault = "the header line counts from 1";
  } else if (!options.vector_columns.empty()) {
    fault = "a vector column of a file is named by its type, such as VECTOR<FLOAT, 768>";
  } else {
    return Status::OK();
  }
  return Error(ErrorKind::kInvalidArgument, "{}", fault);
}

Status CheckFileOptionsApply(const FileOptions& files, const std::vector<std::string>& formats) {
  const auto has = [&](std::string_view format) { return std::ranges::count(formats, format) > 0; };
  const bool has_text = has("csv") || has("json");
  const bool has_notation =
      files.decimal_mark || files.date_order || files.null_texts || !files.time_formats.empty();
  std::string_view fault;
  if (!has("csv") &&
      (files.separator || files.quote.value_or('"') != '"' || files.backslash_escapes)) {
    fault = "the separator and quotes can be given only for CSV";
  } else if (!has("csv") && !has("xlsx") &&
             (files.header_line || !files.names.empty() || files.keep_blank_rows)) {
    fault = "the header, names and blank rows can be given only for CSV and workbooks";
  } else if (!has_text && files.encoding) {
    fault = "the encoding can be given only for CSV and JSON";
  } else if (!has_text && !has("xlsx") && !has("folder") && has_notation) {
    fault =
        "the decimal mark, date order, time formats and nulls can be given only for CSV, JSON and "
        "workbooks";
  } else if (!has("xlsx") && (files.sheet || files.merged_cells)) {
    fault = "the sheet and merged cells can be given only for workbooks";
  } else if (!has("json") && files.record_column) {
    fault = "`record_column` can be given only for JSON";
  } else {
    return Status::OK();
  }
  return Error(ErrorKind::kInvalidArgument, "{}", fault);
}

}  // namespace headrace
