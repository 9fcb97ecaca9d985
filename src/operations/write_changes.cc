#include "operations/write_changes.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/array_values.h"
#include "columns/conform_array.h"
#include "read/kind_column.h"
#include "types/arrow_mapping.h"
#include "write/table_writer.h"

namespace headrace {
namespace {

Result<ArrayPtr> CanonicalColumn(const ArrayPtr& column, const DataField& field) {
  return Blame(ConformArray(column, field.type, ToArrowType(field.type), Origin::kUser),
               ErrorKind::kInvalidData, "column " + Quote(field.name));
}

Result<std::vector<RowKind>> KindsIn(const ArrayPtr& column, int64_t first_row_number) {
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr canonical, CanonicalColumn(column, KindTextField()));
  const auto& texts = static_cast<const arrow::StringArray&>(*canonical);
  std::vector<RowKind> kinds;
  for (int64_t row = 0; row < texts.length(); ++row) {
    const std::string_view text = texts.IsNull(row) ? "" : texts.GetView(row);
    const auto* found = std::ranges::find(kKindTexts, text);
    if (found == kKindTexts.end()) {
      return Error(ErrorKind::kInvalidData,
                   "row {}: column {} is {}, and none of +I, -U, +U and -D", first_row_number + row,
                   Quote(KindTextField().name), Quote(text));
    }
    kinds.push_back(static_cast<RowKind>(found - kKindTexts.begin()));
  }
  return kinds;
}

// A writer takes a kind only with a single row.
Status WriteRowByRow(const arrow::RecordBatch& rows, const std::vector<RowKind>& kinds,
                     int64_t first_row_number, TableWriter& writer) {
  ARROW_ASSIGN_OR_RAISE(const Schema schema, Schema::FromArrow(*rows.schema()));
  List names;
  std::vector<ArrayPtr> columns;
  for (int i = 0; i < rows.num_columns(); ++i) {
    names.emplace_back(schema.fields[i].name);
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(),
                          CanonicalColumn(rows.column(i), schema.fields[i]));
  }
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    Entries values = {names, {}};
    for (size_t i = 0; i < columns.size(); ++i)
      values.values.push_back(ValueAt(*columns[i]->data(), row, schema.fields[i].type));
    const Status status = writer.WriteRow(std::move(values), kinds[row]);
    if (!status.ok()) return Annotate(status, Format("row {}", first_row_number + row));
  }
  return Status::OK();
}

}  // namespace

Status WriteRowsOfKinds(arrow::RecordBatchReader& changes, TableWriter& writer,
                        bool has_whole_deletes) {
  const int kind_column = changes.schema()->GetFieldIndex(KindTextField().name);
  if (kind_column < 0) {
    return Error(ErrorKind::kInvalidData, "the changes need one column {}",
                 Quote(KindTextField().name));
  }
  int64_t row_count = 0;
  for (const auto& next : changes) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, next);
    ARROW_ASSIGN_OR_RAISE(const auto kinds, KindsIn(batch->column(kind_column), row_count));
    if (!has_whole_deletes && std::ranges::count(kinds, RowKind::kDelete) > 0)
      ARROW_RETURN_NOT_OK(writer.kinds().CheckTakesBareKeys());
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, batch->RemoveColumn(kind_column));
    const bool only_inserts = std::ranges::count(kinds, RowKind::kInsert) == rows->num_rows();
    ARROW_RETURN_NOT_OK(only_inserts ? writer.Write({rows.get()}, row_count)
                                     : WriteRowByRow(*rows, kinds, row_count, writer));
    row_count += rows->num_rows();
  }
  return Status::OK();
}

}  // namespace headrace
