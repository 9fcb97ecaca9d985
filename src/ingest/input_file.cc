#include "ingest/input_file.h"

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ingest/input_formats.h"
#include "ingest/new_columns.h"
#include "ingest/source/decompression.h"
#include "ingest/source/text_decoding.h"
#include "ingest/stored/stored_reader.h"
#include "ingest/workbook/open_workbook.h"
#include "ingest/workbook/sheet_reader.h"

namespace headrace {
namespace {

// The copy of a sheet holds a descriptor. Later files of a load are read anew for each pass.
constexpr size_t kMaxKeptSheets = 64;

// Opening Parquet or ORC may read all of its timestamps, so a survey leaves the first files open.
constexpr size_t kMaxKeptReaders = 16;

}  // namespace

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
                        files_->format ? *files_->format : DetectInputFormat(path().path, start));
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
