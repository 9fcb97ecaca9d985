#include "ingest/folder_columns.h"

#include <utility>

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "ingest/text/column_parser.h"
#include "types/fields.h"

namespace headrace {
namespace {

Cell CellOf(const FolderColumn& column) {
  return column.value ? Cell(Cell::Kind::kQuoted, *column.value) : Cell();
}

}  // namespace

Status DescribeFolders(const std::vector<FolderColumn>& columns, const Notation& notation,
                       ColumnSurvey& survey) {
  Shape row;
  for (const FolderColumn& column : columns) {
    if (!column.is_certain && !column.varies) continue;
    Shape& shape = row.FieldNamed(column.name);
    if (survey.GivenType(column.name) != nullptr) continue;
    ARROW_RETURN_NOT_OK(shape.Add(CellOf(column), notation));
    // The column was a partition key where the files come from, so distinct texts must stay
    // distinct.
    shape.RequireDistinctKeys();
  }
  ARROW_RETURN_NOT_OK(row.Settle(notation));
  return survey.AddText(std::move(row));
}

Result<BatchPtr> WithFolderColumns(BatchPtr batch, const std::vector<FolderColumn>& columns,
                                   const std::vector<DataField>& table, const Notation& notation) {
  for (const FolderColumn& column : columns) {
    const std::optional<int> position = FindField(table, column.name);
    const int own = batch->schema()->GetFieldIndex(column.name);
    if ((!position && !column.is_certain) ||
        (own >= 0 && batch->column(own)->type_id() != arrow::Type::NA))
      continue;
    if (!position)
      return Error(ErrorKind::kInvalidData, "column {} of its folder's name is not in the table",
                   Quote(column.name));
    ARROW_RETURN_NOT_OK(CheckTakesText(table[*position]));
    Faults faults;
    int64_t values_left = kMaxRecordValues;
    const Cell cell = CellOf(column);
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr one, ParseColumn({&cell, 1}, table[*position].type,
                                                          notation, faults, values_left));
    if (!faults.empty())
      return Error(ErrorKind::kInvalidData, "column {} of its folder's name: {}",
                   Quote(column.name), faults.reasons().at(0));
    ARROW_ASSIGN_OR_RAISE(const auto value, one->GetScalar(0));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr values,
                          arrow::MakeArrayFromScalar(*value, batch->num_rows()));
    const auto field = arrow::field(column.name, values->type());
    ARROW_ASSIGN_OR_RAISE(batch, own >= 0 ? batch->SetColumn(own, field, values)
                                          : batch->AddColumn(batch->num_columns(), field, values));
  }
  return batch;
}

}  // namespace headrace
