#include "ingest/workbook/sheet_format.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ingest/json/json_scanner.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// A number of which 15 digits do not reach the cents is left alone.
Cell WithShownDigits(const Cell& number, Unescaped& unescaped) {
  constexpr size_t kShownDigits = 15;
  const std::optional<double> value =
      number.text().size() > kShownDigits ? ParseNumber<double>(number.text()) : std::nullopt;
  if (!value || std::abs(*value) >= 1e13) return number;
  return {number.kind(), unescaped.emplace_back(Format("{:.15g}", *value))};
}

}  // namespace

SheetFormat::SheetFormat(SheetLayout layout, const FileOptions& files)
    : layout_(std::move(layout)),
      // With one column, a blank row is the only way to write a null.
      keeps_blank_rows_(files.keep_blank_rows || layout_.names.size() == 1),
      has_one_header_(files.header_line || layout_.names.size() == 1),
      is_exact_(layout_.names.size()),
      is_variant_(layout_.names.size()) {
  nulls_.null_texts = files.null_texts;
}

void SheetFormat::AdaptToColumns(const std::vector<DataField>& table) {
  const NameIndex index(NamesOf(table));
  for (size_t i = 0; i < layout_.names.size(); ++i) {
    const std::optional<size_t> column = index.Find(layout_.names[i]);
    is_exact_[i] =
        column && IsNumeric(table[*column].type.kind()) && !IsFloating(table[*column].type.kind());
    is_variant_[i] = column && table[*column].type.kind() == TypeKind::kVariant;
  }
}

// Returns what is wrong with the cell, if anything.
std::string SheetFormat::AddCell(int32_t column, const Cell& cell, Record& record,
                                 Unescaped& unescaped) const {
  const std::string_view text = TrimCell(cell.text());
  record.is_blank &= text.empty();
  if (column == layout_.index_column) {
    if (std::ranges::all_of(text, IsDigit)) return {};
    return "is no row number, as the cells above it are; `names` keeps them";
  }
  const auto place = std::ranges::lower_bound(layout_.columns, column);
  if (place == layout_.columns.end() || *place != column)
    return text.empty() ? "" : "lies outside the columns, which the header or `names` gives";
  const size_t position = place - layout_.columns.begin();

  if (cell.kind() == Cell::Kind::kObject) {
    std::string fault;
    JsonScanner(text, unescaped).ForEachMember([&](std::string_view key, const Cell& why) {
      if (key != "error") {
        fault = why.text();
      } else if (!nulls_.IsListedAsNull(why.text())) {
        fault = Format("has the error {}; `null` names what stands for null", Quote(why.text()));
      }
      return true;
    });
    return fault;
  }
  if (cell.kind() == Cell::Kind::kNumber && is_exact_[position]) {
    record.cells[position] = WithShownDigits(cell, unescaped);
  } else if (cell.kind() == Cell::Kind::kString ? is_variant_[position] || nulls_.IsNullWord(text)
                                                : nulls_.null_texts && nulls_.IsNullWord(text)) {
    record.cells[position] = {Cell::Kind::kBare, cell.text()};
  } else {
    record.cells[position] = cell;
  }
  return {};
}

void SheetFormat::SplitRecord(Record& record, Unescaped& unescaped) const {
  record.cells.assign(layout_.names.size(), Cell());
  record.fault.clear();
  record.is_blank = true;
  if (record.text.empty()) return;
  const auto add = [&](std::string_view letters, const Cell& cell) {
    const std::string fault = AddCell(ColumnOfLetters(letters), cell, record, unescaped);
    if (!fault.empty()) record.fault = Format("the cell in column {} {}", letters, fault);
    return fault.empty();
  };
  JsonScanner(record.text, unescaped).ForEachMember(add);
}

// Goes on while `visit` returns true, and returns how far it came.
template <typename Visit>
size_t SheetFormat::ForEachRow(std::string_view text, CellTable& rows, const Visit& visit) const {
  const size_t size = text.size();
  for (Record record; !text.empty();) {
    record.text = FirstLine(text);
    text.remove_prefix(std::min(record.text.size() + 1, text.size()));
    SplitRecord(record, rows.unescaped);
    if (record.is_blank ? !keeps_blank_rows_ : !has_one_header_ && record.text == layout_.header) {
      ++rows.skipped_count;
    } else if (!visit(record)) {
      break;
    }
  }
  return size - text.size();
}

Status SheetFormat::Survey(std::string_view text, const Notation& notation, Shape& row) const {
  for (const std::string& name : layout_.names) row.FieldNamed(name);
  if (row.fields().size() != layout_.names.size())
    return Error(ErrorKind::kInvalidData, "a column without a name would get that of another");
  Status status;
  CellTable scratch;
  ForEachRow(text, scratch, [&](const Record& record) {
    for (size_t i = 0; i < record.cells.size() && record.fault.empty(); ++i)
      status &= row.fields()[i].shape.Add(record.cells[i], notation);
    return true;
  });
  return status;
}

CellTable SheetFormat::Split(std::string_view text, const NameIndex& table, size_t max_rows) const {
  CellTable rows;
  rows.columns.resize(table.names().size());
  std::vector<Cells*> columns;
  columns.reserve(layout_.names.size());
  for (const std::string& name : layout_.names) columns.push_back(&rows.columns[*table.Find(name)]);
  rows.size_bytes = ForEachRow(text, rows, [&](const Record& record) {
    if (record.fault.empty()) {
      rows.records.push_back(record.text);
      for (size_t i = 0; i < columns.size(); ++i) columns[i]->Push(record.cells[i]);
    } else {
      rows.AddBadRecord(record.text, record.fault, /*fails_load=*/false);
    }
    return rows.has_room(max_rows);
  });
  return rows;
}

}  // namespace headrace
