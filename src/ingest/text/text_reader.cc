#include "ingest/text/text_reader.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "ingest/csv/csv_layout.h"
#include "ingest/json/json_scanner.h"
#include "ingest/source/text_decoding.h"
#include "ingest/text/joined_rows.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 20;
constexpr size_t kMaxLookaheadBytes = size_t{64} << 20;

bool StartsAsJson(std::string_view head) {
  head = Trim(head);
  if (!head.starts_with('[')) return head.starts_with('{');
  head = Trim(head.substr(1));
  return head.empty() || head.starts_with('{') || head.starts_with(']');
}

// Programs that export "to Excel" often save a web page or XML under the name of a workbook. A
// header may be like <DATE>,<TIME>, but it closes no tags.
bool IsMarkup(std::string_view head) {
  head = Trim(head);
  const std::string start = AsciiLower(head.substr(0, 16));
  return start.starts_with("<?xml") || start.starts_with("<!doctype") ||
         start.starts_with("<html") || start.starts_with("mime-version:") ||
         (head.starts_with('<') && head.find("</") != std::string_view::npos);
}

bool MayEndMidway(std::string_view text, bool is_json) {
  const std::string_view line = text.substr(text.find_last_of("\r\n") + 1);
  if (!is_json) return !line.empty();
  return Trim(line).starts_with('{') &&
         JsonScanner::SizeOfEnclosed(Trim(line)) == std::string_view::npos;
}

Status CheckRecordColumn(const std::vector<DataField>& table, const FileOptions& files) {
  if (!files.record_column) return Status::OK();
  const std::optional<int> column = FindField(table, *files.record_column);
  if (column && table[*column].type.kind() == TypeKind::kVariant) return Status::OK();
  return Error(ErrorKind::kInvalidArgument, "`record_column` names {}, which {}",
               Quote(*files.record_column),
               column ? "is no VARIANT" : "is not in the table; `add_columns` adds it");
}

}  // namespace

Result<std::unique_ptr<TextReader>> TextReader::Open(std::unique_ptr<Lookahead> bytes,
                                                     Settings settings,
                                                     const std::vector<std::string>& known) {
  ARROW_ASSIGN_OR_RAISE(auto pool, WorkerPool::Shared());
  ARROW_ASSIGN_OR_RAISE(auto text, DecodeText(std::move(bytes), settings.files->encoding));
  auto reader = std::make_unique<TextReader>(std::move(text), std::move(settings), std::move(pool));
  ARROW_RETURN_NOT_OK(reader->ReadHead());
  ARROW_RETURN_NOT_OK(reader->DetectFormat(NameIndex(known)));
  return reader;
}

Result<std::unique_ptr<TextReader>> TextReader::OpenAs(std::unique_ptr<TextFormat> format,
                                                       std::unique_ptr<ByteSource> text,
                                                       Settings settings) {
  ARROW_ASSIGN_OR_RAISE(auto pool, WorkerPool::Shared());
  ARROW_RETURN_NOT_OK(settings.notation->ApplyOptions(*settings.files, *settings.load));
  if (settings.notation->time_formats.contradicts_iso()) {
    return Error(ErrorKind::kInvalidArgument,
                 "its own dates are read as year, month and day, so no `time_format` may have the "
                 "day between the year and the month");
  }
  auto reader = std::make_unique<TextReader>(std::move(text), std::move(settings), std::move(pool));
  BlockReader& blocks = reader->blocks_;
  for (size_t left = format->preamble_size(); left > 0 && !blocks.is_done();) {
    ARROW_RETURN_NOT_OK(blocks.ReadMore());
    const size_t size = std::min(left, blocks.waiting().size());
    blocks.Skip(size);
    left -= size;
  }
  reader->format_ = std::move(format);
  ARROW_RETURN_NOT_OK(reader->ReadHead());
  return reader;
}

TextReader::TextReader(std::unique_ptr<ByteSource> text, Settings settings,
                       std::shared_ptr<WorkerPool> pool)
    : settings_(std::move(settings)), pool_(std::move(pool)), blocks_(std::move(text)) {}

// Until the syntax is known, records are counted as those of plain CSV.
Status TextReader::ReadHead() {
  const size_t wanted_bytes = settings_.is_due ? kMaxLookaheadBytes : kBlockBytes;
  size_t counted_size = 0;
  int64_t record_count = 0;
  while (blocks_.has_more() && blocks_.waiting().size() < wanted_bytes) {
    ARROW_RETURN_NOT_OK(blocks_.ReadMoreOfRecord(blocks_.waiting().size() - counted_size));
    if (!settings_.is_due) continue;
    const std::string_view rest = blocks_.waiting().substr(counted_size);
    const bool is_json = settings_.is_json.value_or(StartsAsJson(blocks_.waiting()));
    const size_t size =
        CsvSyntax{.quote = is_json ? '\0' : settings_.files->quote.value_or('"')}.SizeOfRecords(
            rest);
    record_count += CountLines(rest.substr(0, size));
    counted_size += size;
    const int64_t header_count =
        settings_.files->header_line.value_or(is_json || !settings_.files->names.empty() ? 0 : 1);
    if (settings_.is_due(record_count - header_count)) break;
  }
  return Status::OK();
}

Status TextReader::DetectFormat(const NameIndex& known) {
  const FileOptions& files = *settings_.files;
  if (!files.format && IsMarkup(blocks_.waiting())) {
    return Error(
        ErrorKind::kUnsupported,
        "it is HTML or XML; save it as CSV, or set `format` to 'csv' if that is what it is");
  }
  is_json_ = settings_.is_json.value_or(StartsAsJson(blocks_.waiting()));
  Notation& notation = *settings_.notation;
  ARROW_RETURN_NOT_OK(notation.ApplyOptions(files, *settings_.load));
  if (is_json_) {
    format_ = MakeJsonFormat(blocks_.waiting(), files.record_column);
    return Status::OK();
  }
  ARROW_ASSIGN_OR_RAISE(CsvLayout layout,
                        CsvLayout::Detect(blocks_.waiting(), !blocks_.has_more(), files, known,
                                          settings_.load->add_columns, settings_.is_named_csv));
  std::ranges::for_each(layout.warnings, settings_.warn);
  notation.has_semicolons = layout.syntax.separator == ';';
  notation.doubts_points |= notation.has_semicolons;
  notation.quotes_all = layout.quotes_all;
  if (layout.is_hive_text && !files.null_texts) {
    notation.null_texts = std::vector<std::string>{"\\N"};
    notation.has_empty_text = true;
  }
  blocks_.Skip(layout.preamble_size);
  format_ = MakeCsvFormat(std::move(layout), files);
  return Status::OK();
}

// A short JSON record still takes a value in every column. Smaller blocks keep a whole one within a
// batch, and so keep all threads parsing.
size_t TextReader::block_bytes() const {
  if (!is_json_ || !parser_) return kBlockBytes;
  const size_t width = std::min<size_t>(parser_->row_width(), kMaxInputColumns);
  return kBlockBytes / ((width / 128) + 1);
}

Result<std::vector<TextBlock>> TextReader::NextBlocks(int64_t max_bytes) {
  if (!settings_.is_due) {
    // What a survey finds depends a little on where blocks end.
    const auto size = static_cast<int64_t>(unsettled_notation_ ? kBlockBytes : block_bytes());
    const int64_t most = std::clamp(pool_->thread_count(), 4, 32);
    return blocks_.NextSeveral(*format_, size, std::min(most, ((max_bytes - 1) / size) + 1));
  }
  // A pipe that trickles must not keep rows from their commit.
  if (blocks_.is_done()) return std::vector<TextBlock>();
  ARROW_ASSIGN_OR_RAISE(TextBlock block, blocks_.Next(*format_, block_bytes(), /*is_urgent=*/true));
  if (block.text.empty()) return std::vector<TextBlock>();
  // A later run could not take back what it had committed of the line.
  if (settings_.files->commit_user && blocks_.is_done() && MayEndMidway(block.text, is_json_)) {
    return Error(
        ErrorKind::kInvalidData,
        "line {} has no line end, and so may be cut off; with a `commit_user` it needs one",
        block.first_line + CountLines(block.text));
  }
  return std::vector{std::move(block)};
}

// Returns whether the file's cells tell of columns.
Result<bool> TextReader::BeginSurvey(ColumnSurvey& survey) {
  if (!Trim(blocks_.waiting()).empty()) survey.NoteRows();
  if (is_json_ && settings_.files->record_column) {
    survey.AddRecordColumn(*settings_.files->record_column);
    return false;
  }
  settings_.notation->variant_columns = survey.VariantColumns();
  // A header names columns even if no rows follow.
  ARROW_RETURN_NOT_OK(format_->Survey({}, *settings_.notation, row_));
  return true;
}

// Unpacking may take as long as the survey, so the next blocks are read beside it.
Status TextReader::SurveyBlocks(const std::function<Status()>& on_step) {
  const auto wants_more = [&] {
    return !blocks_.is_done() && surveyed_bytes_ < max_surveyed_bytes_;
  };
  for (std::vector<TextBlock> next; !next.empty() || wants_more();) {
    const std::vector<TextBlock> blocks = std::exchange(next, {});
    for (const TextBlock& block : blocks) surveyed_bytes_ += std::ssize(block.text);
    std::vector<Shape> shapes(blocks.size());
    ARROW_RETURN_NOT_OK(pool_->ParallelForBeside(
        [&] {
          return wants_more() ? NextBlocks(max_surveyed_bytes_ - surveyed_bytes_).Value(&next)
                              : Status::OK();
        },
        blocks.size(),
        [&](size_t i) { return format_->Survey(blocks[i].text, *settings_.notation, shapes[i]); }));
    ARROW_RETURN_NOT_OK(AddShapes(std::move(shapes)));
    ARROW_RETURN_NOT_OK(on_step());
  }
  return Status::OK();
}

Status TextReader::AddShapes(std::vector<Shape> shapes) {
  for (Shape& shape : shapes) ARROW_RETURN_NOT_OK(row_.AddFields(std::move(shape)));
  return Status::OK();
}

Status TextReader::Describe(ColumnSurvey& survey, const std::function<Status()>& on_step) {
  ARROW_ASSIGN_OR_RAISE(const bool has_columns, BeginSurvey(survey));
  if (!has_columns) return Status::OK();
  if (settings_.is_due) {
    const std::string_view head = blocks_.waiting();
    const size_t size = blocks_.has_more() ? format_->SizeOfRecords(head) : head.size();
    ARROW_RETURN_NOT_OK(format_->Survey(head.substr(0, size), *settings_.notation, row_));
  } else {
    ARROW_RETURN_NOT_OK(SurveyBlocks(on_step));
  }
  return survey.AddFile(std::exchange(row_, {}), is_json_, *settings_.notation);
}

Status TextReader::SurveyWhileParsing(ColumnSurvey& survey) {
  ARROW_RETURN_NOT_OK(BeginSurvey(survey));
  unsettled_notation_ = *settings_.notation;
  return Status::OK();
}

Status TextReader::AddParsedColumns(ColumnSurvey& survey) const {
  Notation found = unsettled_notation_.value();
  ARROW_RETURN_NOT_OK(survey.AddFile(row_, is_json_, found));
  if (!blocks_.is_done()) return Status::OK();
  // Start only fills in what is open, so it would end at the same notation from either of these.
  if (found.IsSettledLike(*settings_.notation) || found.IsSettledLike(*unsettled_notation_))
    return Status::OK();
  return Error(ErrorKind::kInvalidData, "later rows spell numbers or dates in another way");
}

std::vector<BlockParser::Column> TextReader::ColumnsOf(
    const std::vector<DataField>& table, const std::vector<std::string>& primary_keys) const {
  const LoadOptions& load = *settings_.load;
  std::vector<BlockParser::Column> columns;
  columns.reserve(table.size());
  for (const DataField& field : table) {
    // A required column that JSON leaves out is a fault of that row alone.
    const bool is_required =
        load.mode != LoadMode::kDelete && !field.type.nullable() && !field.default_value;
    const bool is_checked_key = IsNumeric(field.type.kind()) &&
                                std::ranges::count(primary_keys, field.name) > 0 &&
                                !load.column_types.contains(field.name);
    columns.push_back({field, is_json_ && is_required, is_checked_key});
  }
  return columns;
}

Status TextReader::Start(const std::vector<DataField>& table,
                         const std::vector<std::string>& primary_keys) {
  ARROW_RETURN_NOT_OK(CheckRecordColumn(table, *settings_.files));
  std::vector<BlockParser::Column> columns = ColumnsOf(table, primary_keys);
  const NameIndex table_names(NamesOf(table));
  for (const std::string& name : format_->names()) {
    const std::optional<size_t> column = table_names.Find(name);
    if (!column)
      return Error(ErrorKind::kInvalidData, "column {} is not in the table; `add_columns` adds it",
                   Quote(name));
    if (std::exchange(columns[*column].is_stated, true))
      return Error(ErrorKind::kInvalidData, "column {} is given twice", Quote(table[*column].name));
  }
  parser_ = std::make_unique<BlockParser>(*format_, *settings_.notation, std::move(columns));
  ARROW_RETURN_NOT_OK(SettleNotation(table));
  if (is_json_) return Status::OK();
  Pending& no_rows = pending_.emplace_back();
  return parser_->ParseSome(no_rows.work, /*is_alone=*/true).Value(&no_rows.rows);
}

// Looks at the first block, and further only while later cells might be read in two ways.
Status TextReader::SettleNotation(const std::vector<DataField>& table) {
  Notation& notation = *settings_.notation;
  Evidence evidence;
  for (size_t begin = 0; begin < kMaxLookaheadBytes;) {
    while (!settings_.is_due && blocks_.has_more() &&
           blocks_.waiting().size() < begin + kBlockBytes)
      ARROW_RETURN_NOT_OK(blocks_.ReadMore());
    std::string_view text = blocks_.waiting().substr(begin, block_bytes());
    if (blocks_.has_more() || begin + text.size() < blocks_.waiting().size())
      text = text.substr(0, format_->SizeOfRecords(text));
    if (text.empty()) break;
    begin += text.size();
    while (!text.empty()) {
      ARROW_RETURN_NOT_OK(Poll(settings_.load->interrupt_check));
      const CellTable cells = parser_->Split(text);
      for (size_t i = 0; i < table.size(); ++i)
        evidence.AddColumn(cells.columns[i].span(), table[i].type, notation);
      text.remove_prefix(cells.size_bytes);
    }
    evidence.Settle(notation);
    if (evidence.IsSettledBy(notation)) break;
  }
  return Status::OK();
}

Status TextReader::ParseNextBlocks() {
  ARROW_ASSIGN_OR_RAISE(std::vector<TextBlock> blocks, NextBlocks());
  pending_.resize(blocks.size());
  std::vector<Shape> shapes(unsettled_notation_ ? blocks.size() : 0);
  for (size_t i = 0; i < shapes.size(); ++i) surveyed_bytes_ += std::ssize(blocks[i].text);
  ARROW_RETURN_NOT_OK(pool_->ParallelFor(blocks.size(), [&](size_t i) {
    auto& [work, rows] = pending_[i];
    work.rest = std::move(blocks[i]);
    if (shapes.empty()) return parser_->ParseSome(work, /*is_alone=*/false).Value(&rows);
    return parser_->SurveyAndParse(work, shapes[i]).Value(&rows);
  }));
  return AddShapes(std::move(shapes));
}

// Makes a parser that knows the columns of these records, and returns whether any were new. The
// table gets those that have a value, and the others are awaited.
Result<bool> TextReader::LearnColumnsOf(const std::vector<BadRecord>& records) {
  Shape all;
  for (const BadRecord& record : records)
    ARROW_RETURN_NOT_OK(format_->Survey(record.text, *settings_.notation, all));
  std::vector<BlockParser::Column> columns = parser_->columns();
  std::vector<std::string> awaited;
  Shape with_values;
  for (auto& [name, shape] : all.fields()) {
    const std::optional<size_t> known = parser_->names().Find(name);
    if (known && !columns[*known].is_awaited) continue;
    if (shape.has_values()) {
      with_values.FieldNamed(name) = std::move(shape);
    } else if (!known) {
      awaited.push_back(name);
    }
  }
  if (with_values.fields().empty() && awaited.empty()) return false;
  if (!with_values.fields().empty()) {
    ARROW_ASSIGN_OR_RAISE(const Schema table, settings_.add_columns([&](ColumnSurvey& survey) {
      return survey.AddFile(with_values, is_json_, *settings_.notation);
    }));
    // The columns that were awaited before are learnt again when they next come.
    columns = ColumnsOf(table.fields, table.primary_keys);
    awaited.clear();
  }
  for (std::string& name : awaited)
    columns.push_back({.field = {std::move(name), *DataType::Parse("STRING")}, .is_awaited = true});
  if (!awaited.empty() && columns.size() > kMaxInputColumns) return TooManyColumns();
  parser_ = std::make_unique<BlockParser>(*format_, *settings_.notation, std::move(columns));
  return true;
}

// A record with an unknown column is a bad one, so only those need a second look.
Status TextReader::ParseWithNewColumns(Pending& pending) {
  while (pending.rows && !pending.rows->bad_records.empty()) {
    ARROW_ASSIGN_OR_RAISE(const bool has_learnt, LearnColumnsOf(pending.rows->bad_records));
    if (!has_learnt) break;
    TextBlock whole = std::move(pending.rows->block);
    whole.text = {whole.text.data(), whole.text.size() + pending.work.rest.text.size()};
    pending.work.rest = std::move(whole);
    ARROW_ASSIGN_OR_RAISE(pending.rows, parser_->ParseSome(pending.work, /*is_alone=*/true));
  }
  return Status::OK();
}

// Takes the rows of the first pending block, which must be parsed, and of those that can join them.
Result<InputRows> TextReader::TakeParsedRows() {
  std::vector<InputRows> parts;
  int64_t row_count = 0;
  constexpr int64_t kEnoughValues = 8 * kParallelCells;
  const int64_t max_rows =
      std::min(kMaxBatchRows, kEnoughValues / std::max<int64_t>(parser_->row_width(), 1));
  const auto can_take = [&](const std::optional<InputRows>& next) {
    return next && row_count + next->batch->num_rows() <= max_rows && CanJoin(parts.back(), *next);
  };
  do {
    Pending& first = pending_.front();
    parts.push_back(std::exchange(first.rows, std::nullopt).value());
    row_count += parts.back().batch->num_rows();
    skipped_count_ += std::exchange(first.work.skipped_count, 0);
    if (first.work.rest.text.empty()) pending_.pop_front();
  } while (!pending_.empty() && can_take(pending_.front().rows));
  return JoinRows(std::move(parts), *pool_);
}

Result<std::optional<InputRows>> TextReader::Next() {
  if (pending_.empty()) ARROW_RETURN_NOT_OK(ParseNextBlocks());
  if (!pending_.empty()) {
    Pending& first = pending_.front();
    if (!first.rows) {
      ARROW_ASSIGN_OR_RAISE(first.rows, parser_->ParseSome(first.work, /*is_alone=*/true));
    }
    if (is_json_ && settings_.add_columns) ARROW_RETURN_NOT_OK(ParseWithNewColumns(first));
    return TakeParsedRows();
  }
  if (!blocks_.is_done()) return InputRows();
  if (const int64_t count = std::exchange(skipped_count_, 0); count > 0) {
    settings_.warn(
        Format("skipped {} {} {}, or that repeat the header; `keep_blank_rows` "
               "loads the former as nulls, and `header_line` the latter as rows",
               count, count == 1 ? "row" : "rows", settings_.blank_rows));
  }
  return std::nullopt;
}

}  // namespace headrace
