#include <algorithm>
#include <span>
#include <utility>

#include "base/error.h"
#include "ingest/csv_layout.h"
#include "ingest/text_decoding.h"
#include "ingest/text_format.h"

namespace headrace {
namespace {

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
    ForEachRow(text, scratch, [&](const CsvRecord& record) {
      if (!Fits(record)) return;
      for (size_t i = first_; i < width_; ++i)
        status &= row.fields()[i - first_].shape.Add(record.cells[i], notation, 1);
    });
    return status;
  }

  CellTable Split(std::string_view text, const NameIndex& table) const override {
    CellTable rows;
    rows.columns.resize(table.names().size());
    std::vector<Cells*> columns;
    columns.reserve(layout_.names.size());
    for (const std::string& name : layout_.names)
      columns.push_back(&rows.columns[*table.Find(name)]);
    ForEachRow(text, rows, [&](const CsvRecord& record) {
      const bool fits = Fits(record);
      if (!fits) rows.faults[rows.records.size()] = FaultOf(record);
      if (fits && rows.records.empty()) {
        const size_t likely_count = text.size() / (record.text.size() + 1);
        for (Cells* column : columns) column->Reserve(likely_count + (likely_count / 4));
      }
      rows.records.push_back(record.text);
      for (size_t i = first_; i < width_; ++i)
        columns[i - first_]->Push(fits ? record.cells[i] : Cell());
    });
    return rows;
  }

 private:
  // With one column, an empty line is the only way to write a null.
  template <typename Visit>
  void ForEachRow(std::string_view text, CellTable& rows, const Visit& visit) const {
    for (CsvRecord record; !text.empty();) {
      layout_.syntax.TakeRecord(text, record, rows.unescaped);
      const bool is_blank = width_ > 1 && record.is_blank();
      if (is_blank && record.cells.size() == 1) continue;
      if (is_blank ? !keeps_blank_rows_ : RepeatsHeader(record.text)) {
        ++rows.skipped_count;
      } else {
        visit(record);
      }
    }
  }

  // As it does where files were joined, each perhaps with its byte order mark.
  bool RepeatsHeader(std::string_view text) const {
    return width_ > 1 && !has_one_header_ && WithoutByteOrderMark(text) == layout_.header;
  }

  bool Fits(const CsvRecord& record) const {
    const size_t count = record.cells.size();
    if (!record.fault.empty() || count < width_ || count > width_ + layout_.spare_cells)
      return false;
    return std::ranges::all_of(std::span(record.cells).subspan(width_),
                               [](const Cell& cell) { return TrimCell(cell.text()).empty(); });
  }

  std::string FaultOf(const CsvRecord& record) const {
    if (!record.fault.empty())
      return Format("{}; --quote and --backslash-escapes say how cells are quoted", record.fault);
    const size_t count = record.cells.size();
    return Format("the row has {} cell{}, but there {} {} column{}", count, count == 1 ? "" : "s",
                  width_ == 1 ? "is" : "are", width_,
                  width_ == 1 ? "; --separator and --header-line say where they are" : "s");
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
