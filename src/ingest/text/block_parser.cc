#include "ingest/text/block_parser.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "ingest/text/column_parser.h"
#include "ingest/text/key_cells.h"

namespace headrace {
namespace {

// A block that has a value for every column stays well below this.
constexpr int64_t kMaxBatchValues = int64_t{2} << 20;

NameIndex IndexOf(const std::vector<BlockParser::Column>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const BlockParser::Column& column : columns) names.push_back(column.field.name);
  return NameIndex(std::move(names));
}

void RefuseValues(std::span<const Cell> cells, const std::string& column, Faults& faults) {
  for (size_t row = 0; row < cells.size(); ++row) {
    if (cells[row].kind() != Cell::Kind::kNull)
      faults.Add(row, [&] { return Format("column {} is not in the table", Quote(column)); });
  }
}

// Moves the records that have faults to the bad ones.
void SetFaultsAside(CellTable& cells) {
  const Faults faults = std::exchange(cells.faults, {});
  std::vector<BadRecord>& bad_records = cells.bad_records;
  for (const auto& [row, reason] : faults.reasons())
    bad_records.push_back({static_cast<int64_t>(row), cells.records[row], reason});
  std::ranges::sort(bad_records, {}, [](const BadRecord& bad) { return bad.text.data(); });
  auto later_fault = faults.reasons().begin();
  int64_t earlier_count = 0;
  for (BadRecord& bad : bad_records) {
    for (; later_fault != faults.reasons().end() &&
           std::cmp_less(later_fault->first, bad.rows_before);
         ++later_fault)
      ++earlier_count;
    bad.rows_before -= earlier_count;
  }

  const auto compact = [&](auto& items) {
    size_t count = 0;
    auto fault = faults.reasons().begin();
    for (size_t row = 0; row < items.size(); ++row) {
      if (fault != faults.reasons().end() && fault->first == row) {
        ++fault;
      } else {
        items[count++] = items[row];
      }
    }
    return count;
  };
  cells.records.resize(compact(cells.records));
  for (Cells& column : cells.columns) column.Truncate(compact(column));
}

}  // namespace

BlockParser::BlockParser(const TextFormat& format, const Notation& notation,
                         std::vector<Column> columns)
    : format_(&format),
      notation_(&notation),
      columns_(std::move(columns)),
      names_(IndexOf(columns_)) {
  for (const Column& column : columns_) row_width_ += WidthOf(column.field.type);
  max_rows_ = std::max<int64_t>(kMaxBatchValues / std::max<int64_t>(row_width_, 1), 1);
}

CellTable BlockParser::Split(std::string_view text) const {
  return format_->Split(text, names_, max_rows_);
}

Result<std::optional<InputRows>> BlockParser::ParseSome(Work& work, bool is_alone) const {
  while (true) {
    CellTable cells = format_->Split(work.rest.text, names_, std::min(work.max_rows, max_rows_));
    const size_t count = cells.records.size();
    Result<InputRows> rows =
        ParseRecords(cells, count == 1 && is_alone ? kMaxRecordValues : kMaxBatchValues);
    if (rows.status().IsCapacityError()) {
      work.max_rows = std::max<size_t>(count / 2, 1);
      if (count > 1) continue;
      if (!is_alone) return std::nullopt;
      cells.faults.Add(0, [] {
        return Format("the record has more than {} values, with a null for each field left out",
                      kMaxRecordValues);
      });
      rows = ParseRecords(cells, kMaxRecordValues);
    }
    ARROW_RETURN_NOT_OK(rows);
    if (count == work.max_rows) work.max_rows += (count / 4) + 1;
    return TakeOff(work, cells, std::move(*rows));
  }
}

Result<std::optional<InputRows>> BlockParser::SurveyAndParse(Work& work, Shape& row) const {
  CellTable cells = Split(work.rest.text);
  if (cells.size_bytes < work.rest.text.size()) return Status::CapacityError("too many values");
  ARROW_RETURN_NOT_OK(format_->SurveyCells(work.rest.text, cells, names_, *notation_, row));
  ARROW_ASSIGN_OR_RAISE(InputRows rows, ParseRecords(cells, kMaxBatchValues));
  return TakeOff(work, cells, std::move(rows));
}

// Takes the text of `cells` off `work`, and gives it to their rows.
InputRows BlockParser::TakeOff(Work& work, const CellTable& cells, InputRows rows) {
  work.skipped_count += cells.skipped_count;
  rows.block = std::move(work.rest);
  work.rest = rows.block.SplitOff(cells.size_bytes);
  return rows;
}

// Records with faults are taken out, and the others parsed again. A CapacityError asks for fewer
// records, and leaves a single one in `cells`.
Result<InputRows> BlockParser::ParseRecords(CellTable& cells, int64_t max_values) const {
  InputRows rows;
  // One record is done with at its first fault, however large it is.
  if (cells.records.size() != 1 || cells.faults.empty()) {
    ARROW_ASSIGN_OR_RAISE(rows.batch, ParseCells(cells, max_values));
  }
  if (cells.faults.is_full()) return Status::CapacityError("too many faults");
  if (!rows.batch) {
    SetFaultsAside(cells);
    ARROW_ASSIGN_OR_RAISE(rows.batch, ParseCells(cells, max_values));
  }
  if (!rows.batch) {
    return Error(ErrorKind::kInternal, "a fault was overlooked: {}",
                 cells.faults.reasons().begin()->second);
  }
  rows.records = std::move(cells.records);
  rows.bad_records = std::move(cells.bad_records);
  return rows;
}

// Returns null if some records have faults.
Result<BatchPtr> BlockParser::ParseCells(CellTable& cells, int64_t max_values) const {
  const int64_t row_count = std::ssize(cells.records);
  int64_t values_left = max_values - (row_count * row_width_);
  if (values_left < 0) return Status::CapacityError("too many values");
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const DataField& field = columns_[i].field;
    const std::span<const Cell> column = cells.columns[i].span();
    if (column.empty() && !columns_[i].is_stated) continue;
    if (columns_[i].is_awaited) {
      RefuseValues(column, field.name, cells.faults);
      continue;
    }
    ARROW_RETURN_NOT_OK(CheckTakesText(field));
    Faults faults = Faults::OfPart(cells.faults, "column", field.name);
    ARROW_ASSIGN_OR_RAISE(ArrayPtr array,
                          column.empty()
                              ? ArrayPtr(std::make_shared<arrow::NullArray>(row_count))
                              : ParseColumn(column, field.type, *notation_, faults, values_left));
    if (columns_[i].is_checked_key) CheckKeyCells(column, field.type, *notation_, faults);
    if (!faults.empty()) continue;
    fields.push_back(arrow::field(field.name, array->type()));
    arrays.push_back(std::move(array));
  }
  if (!cells.faults.empty()) return nullptr;
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), row_count, std::move(arrays));
}

}  // namespace headrace
