#include <algorithm>
#include <span>
#include <utility>

#include "base/error.h"
#include "ingest/csv/csv_layout.h"
#include "ingest/source/text_decoding.h"
#include "ingest/text/text_format.h"

namespace headrace {
namespace {

bool IsRowNumber(const Cell& cell) { return std::ranges::all_of(TrimCell(cell.text()), IsDigit); }

class CsvFormat final : public TextFormat {
 public:
  CsvFormat(CsvLayout layout, const FileOptions& files)
      : layout_(std::move(layout)),
        keeps_blank_rows_(files.keep_blank_rows),
        has_one_header_(files.header_line.has_value()),
        first_(layout_.has_index ? 1 : 0),
        width_(first_ + layout_.names.size()) {}

  size_t preamble_size() const override { return layout_.preamble_size; }
  size_t SizeOfRecords(std::string_view text) const override {
    return layout_.syntax.SizeOfRecords(text);
  }
  Status CheckTail(std::string_view /*tail*/) const override { return Status::OK(); }
  std::vector<std::string> names() const override { return layout_.names; }

  Status Survey(std::string_view text, const Notation& notation, Shape& row) const override {
    for (const std::string& name : layout_.names) row.FieldNamed(name);
    Status status;
    CellTable scratch;
    for (CsvRecord record; !text.empty();) {
      if (!TakeRow(text, record, scratch) || !Fits(record)) continue;
      for (size_t i = first_; i < width_; ++i)
        status &= row.fields()[i - first_].shape.Add(record.cells[i], notation);
    }
    return status;
  }

  CellTable Split(std::string_view text, const NameIndex& table, size_t max_rows) const override {
    CellTable rows;
    rows.columns.resize(table.names().size());
    std::vector<Cells*> columns;
    columns.reserve(layout_.names.size());
    for (const std::string& name : layout_.names)
      columns.push_back(&rows.columns[*table.Find(name)]);
    const size_t size = text.size();
    const bool has_quotes = text.find(layout_.syntax.quote) != std::string_view::npos;
    const size_t likely_count = size / std::max(FirstLine(text).size() + 1, width_);
    for (Cells* column : columns) column->Reserve(std::min(likely_count * 5 / 4, max_rows));
    PlainRecords plain(layout_.syntax, width_);
    for (CsvRecord record; !text.empty() && rows.has_room(max_rows);) {
      if (AddPlainRows(text, plain, max_rows, columns, rows) || !TakeRow(text, record, rows))
        continue;
      const bool is_unbounded = has_quotes && IsUnbounded(record);
      if (is_unbounded || !Fits(record)) {
        rows.AddBadRecord(record.text, FaultOf(record), /*fails_load=*/is_unbounded);
        continue;
      }
      rows.records.push_back(record.text);
      for (size_t i = first_; i < width_; ++i) columns[i - first_]->Push(record.cells[i]);
    }
    rows.size_bytes = size - text.size();
    return rows;
  }

  Status SurveyCells(std::string_view /*text*/, const CellTable& cells, const NameIndex& table,
                     const Notation& notation, Shape& row) const override {
    for (const std::string& name : layout_.names)
      ARROW_RETURN_NOT_OK(row.AddColumn(name, cells.columns[*table.Find(name)].span(), notation));
    return Status::OK();
  }

 private:
  // Takes a record off `text`, and returns whether it is a row. With one column, an empty line is
  // the only way to write a null.
  bool TakeRow(std::string_view& text, CsvRecord& record, CellTable& rows) const {
    layout_.syntax.TakeRecord(text, record, rows.unescaped);
    if (layout_.has_tab_after_cells) DropTabs(record);
    const bool is_blank = width_ > 1 && record.is_blank();
    if (is_blank && record.cells.size() == 1) return false;
    const bool is_skipped = is_blank ? !keeps_blank_rows_ : RepeatsHeader(record.text);
    rows.skipped_count += is_skipped ? 1 : 0;
    return !is_skipped;
  }

  // Takes a run of records that are sure to be good rows. Returns whether that has reached its
  // limit, rather than a record which needs a closer look.
  bool AddPlainRows(std::string_view& text, PlainRecords& plain, size_t max_rows,
                    std::span<Cells* const> columns, CellTable& rows) const {
    constexpr size_t kCellsInCache = 2048;
    if (layout_.has_tab_after_cells || layout_.spare_cells > 0 || width_ == 0) return false;
    const size_t limit = std::min((kCellsInCache / width_) + 8, max_rows - rows.records.size());
    plain.Take(text, limit, [this](std::string_view record) { return IsSurelyRow(record); });
    if (plain.records().empty()) return false;
    rows.records.insert(rows.records.end(), plain.records().begin(), plain.records().end());
    for (size_t i = first_; i < width_; ++i) plain.AppendColumn(i, *columns[i - first_]);
    return plain.records().size() == limit || text.empty();
  }

  bool IsSurelyRow(std::string_view record) const {
    const char separator = layout_.syntax.separator;
    // The two bytes are those of a no-break space.
    const auto is_visible = [&](char c) {
      return static_cast<uint8_t>(c) > ' ' && c != separator && c != '\xC2' && c != '\xA0';
    };
    return std::ranges::any_of(record, is_visible) && !RepeatsHeader(record) &&
           (!layout_.has_index ||
            std::ranges::all_of(record.substr(0, record.find(separator)), IsDigit));
  }

  static void DropTabs(CsvRecord& record) {
    for (Cell& cell : record.cells) {
      const std::string_view text = cell.text();
      if (text.ends_with('\t')) cell = {cell.kind(), text.substr(0, text.size() - 1)};
    }
  }

  // Whether the record may be several rows, so that neither loading nor rejecting it would be
  // right.
  bool IsUnbounded(const CsvRecord& record) const {
    if (!record.fault.empty()) return SpansLines(Trim(record.text));
    return !layout_.trusts_quotes &&
           layout_.syntax.MayEncloseRows(record.text, width_, width_ + layout_.spare_cells);
  }

  // The header comes again where files were joined, each time perhaps with a byte order mark.
  bool RepeatsHeader(std::string_view text) const {
    return width_ > 1 && !has_one_header_ && WithoutByteOrderMark(text) == layout_.header;
  }

  bool Fits(const CsvRecord& record) const {
    const size_t count = record.cells.size();
    if (!record.fault.empty() || count < width_ || count > width_ + layout_.spare_cells)
      return false;
    if (layout_.has_index && !IsRowNumber(record.cells[0])) return false;
    return std::ranges::all_of(std::span(record.cells).subspan(width_),
                               [](const Cell& cell) { return TrimCell(cell.text()).empty(); });
  }

  std::string FaultOf(const CsvRecord& record) const {
    if (!record.fault.empty())
      return Format("{}; `quote` and `backslash_escapes` say how cells are quoted", record.fault);
    if (IsUnbounded(record)) return std::string(kDoubtfulQuotes);
    if (layout_.has_index && !IsRowNumber(record.cells[0])) {
      return Format("{} is no row number, as the first cells of other rows are; `names` keeps them",
                    Quote(record.cells[0].text()));
    }
    const size_t count = record.cells.size();
    return Format("the row has {} cell{}, but there {} {} column{}", count, count == 1 ? "" : "s",
                  width_ == 1 ? "is" : "are", width_,
                  width_ == 1 ? "; `separator` and `header_line` say where they are" : "s");
  }

  CsvLayout layout_;
  bool keeps_blank_rows_;
  bool has_one_header_;
  size_t first_;
  size_t width_;
};

}  // namespace

std::unique_ptr<TextFormat> MakeCsvFormat(CsvLayout layout, const FileOptions& files) {
  return std::make_unique<CsvFormat>(std::move(layout), files);
}

}  // namespace headrace
