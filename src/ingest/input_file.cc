#include "ingest/input_file.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ingest/new_columns.h"
#include "ingest/source/decompression.h"
#include "ingest/source/text_decoding.h"
#include "ingest/stored/stored_reader.h"
#include "ingest/workbook/open_workbook.h"
#include "ingest/workbook/sheet_reader.h"

namespace headrace {
namespace {

constexpr std::string_view kArrowStreamMark = "\xFF\xFF\xFF\xFF";

// The copy of a sheet holds a descriptor. Later files of a load are read anew for each pass.
constexpr size_t kMaxKeptSheets = 64;

// Opening Parquet or ORC may read all of its timestamps, so a survey leaves the first files open.
constexpr size_t kMaxKeptReaders = 16;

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

// The file's extension in lower case, after taking off that of a compression.
std::string ExtensionOf(const std::string& name) {
  std::filesystem::path path = AsciiLower(name);
  if (path.extension() == ".gz" || path.extension() == ".zst") path = path.stem();
  return path.extension().string();
}

// Empty for text that may be CSV or JSON. A header may well start with "ORCID".
Result<std::string> DetectFormat(const std::string& path, std::string_view start) {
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

}  // namespace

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

InputFile::InputFile(InputPath path, const LoadOptions& options, const FileOptions& files)
    : input_(std::move(path)), options_(&options), files_(&files) {}

std::string InputFile::name() const {
  const std::string file = path().name();
  return sheet_name_ ? Format("{}, sheet {}", file, Quote(*sheet_name_)) : file;
}

Result<InputReader*> InputFile::Open(const std::vector<std::string>& known, Pass pass) {
  const bool is_last_pass = pass == Pass::kLast;
  if (pass == Pass::kTrial) notation_ = {};
  keeps_sheet_ = !is_last_pass && path().position < kMaxKeptSheets;
  if (std::exchange(keeps_reader_, false)) {
    input_.SetCopy(nullptr);
    return reader_.get();
  }
  if (sheet_) {
    ARROW_ASSIGN_OR_RAISE(reader_, OpenSheet(*sheet_, TextSettings(pass), known));
    return reader_.get();
  }
  ARROW_ASSIGN_OR_RAISE(file_, input_.Open(is_last_pass, options_->interrupt_check));
  ARROW_ASSIGN_OR_RAISE(reader_, OpenReader(known, pass));
  keeps_reader_ = pass == Pass::kSurvey && (format_ == "parquet" || format_ == "orc") &&
                  path().position < kMaxKeptReaders;
  return reader_.get();
}

void InputFile::Close() {
  if (keeps_reader_) return;
  reader_.reset();
  file_.reset();
  if (!keeps_sheet_) sheet_.reset();
  if (sheet_) input_.SetCopy(nullptr);
}

void InputFile::StartOver() {
  Close();
  notation_ = {};
}

double InputFile::fraction_read() const {
  return reader_->fraction_read().value_or((sheet_ ? sheet_->lines : file_)->fraction_read());
}

Result<std::unique_ptr<Lookahead>> InputFile::OpenBytes() {
  auto bytes = std::make_unique<Lookahead>(file_->Read(options_->interrupt_check));
  ARROW_ASSIGN_OR_RAISE(const std::string_view start, bytes->Peek(4));
  is_compressed_ = IsCompressed(start);
  return Decompressed(std::move(bytes));
}

Result<std::unique_ptr<InputReader>> InputFile::OpenReader(const std::vector<std::string>& known,
                                                           Pass pass) {
  ARROW_ASSIGN_OR_RAISE(auto bytes, OpenBytes());
  ARROW_ASSIGN_OR_RAISE(const std::string_view start, bytes->Peek(256));
  ARROW_ASSIGN_OR_RAISE(format_,
                        files_->format ? *files_->format : DetectFormat(path().path, start));
  is_blank_ = start.size() < 256 && Trim(WithoutByteOrderMark(start)).empty();
  const bool is_text = format_.empty() || format_ == "csv" || format_ == "json";
  const bool is_stream = is_text || (format_ == "arrow" && start.starts_with(kArrowStreamMark));
  if (!is_stream && (!file_->can_seek() || is_compressed_)) {
    ARROW_ASSIGN_OR_RAISE(file_, LocalFile::Spool(*bytes));
    if (pass != Pass::kLast) input_.SetCopy(file_);
  }
  if (format_ == "xlsx") {
    ARROW_RETURN_NOT_OK(CopySheet());
    return OpenSheet(*sheet_, TextSettings(pass), known);
  }
  if (!is_stream) {
    ARROW_ASSIGN_OR_RAISE(const auto file, file_->ForRandomAccess());
    return OpenStoredFile(format_, file, *options_);
  }
  if (!is_text) return OpenArrowStream(AsInputStream(std::move(bytes)), *options_);

  ARROW_ASSIGN_OR_RAISE(auto reader, TextReader::Open(std::move(bytes), TextSettings(pass), known));
  format_ = reader->is_json() ? "json" : "csv";
  return reader;
}

Status InputFile::CopySheet() {
  ARROW_ASSIGN_OR_RAISE(const auto workbook, OpenWorkbook(file_->descriptor()));
  ARROW_ASSIGN_OR_RAISE(const std::string sheet, ChooseSheet(*workbook, files_->sheet));
  sheet_name_ = sheet;
  ARROW_ASSIGN_OR_RAISE(sheet_, SheetText::Copy(*workbook, file_->size_bytes(), sheet, *files_,
                                                options_->interrupt_check));
  return Status::OK();
}

TextReader::Settings InputFile::TextSettings(Pass pass) {
  const auto warn = [this, pass](const std::string& warning) {
    if (pass != Pass::kSurvey) Warn(*options_, Format("{}: {}", name(), warning));
  };
  const std::optional<bool> is_json =
      format_.empty() ? std::nullopt : std::optional(format_ == "json");
  TextReader::Settings settings = {options_, files_, &notation_, is_json, warn};
  settings.is_named_csv = ExtensionOf(path().path) == ".csv";
  return settings;
}

}  // namespace headrace
