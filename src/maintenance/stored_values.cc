#include "maintenance/stored_values.h"

#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/array_values.h"
#include "columns/sparse_rows.h"
#include "merge/sorted_records.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

Status CheckNotNullColumns(const arrow::RecordBatch& rows, const std::vector<DataField>& fields) {
  for (int i = 0; i < std::ssize(fields); ++i) {
    if (!HasColumn(rows, i)) continue;
    const DataField& field = fields[i];
    const Status status = CheckNotNull(*rows.column_data(i), field.type);
    if (!status.ok())
      return Annotate(status, Format("column {} is {}", Quote(field.name), field.type.ToString()));
  }
  return Status::OK();
}

}  // namespace

Status CheckStoredValuesFit(const BatchPtr& rows, const std::vector<DataField>& fields,
                            const std::vector<RowLimits>& limits, const MergeRules* rules) {
  // Old files may be of a format that holds more than the table's present one.
  for (int i = 0; i < std::ssize(fields); ++i) {
    // The limits of blobs are for what users give, and not for the descriptors that files have.
    if (!HasColumn(*rows, i) || (rules == nullptr && ContainsKind(fields[i].type, TypeKind::kBlob)))
      continue;
    ARROW_RETURN_NOT_OK(Annotate(limits[i].CheckColumn(*rows->column(i), fields[i].type),
                                 "column " + Quote(fields[i].name)));
  }
  // Java makes a column NOT NULL without a look at its values, and a file would store 0 for a null.
  Status status = CheckNotNullColumns(*rows, fields);
  if (status.ok() || rules == nullptr || rules->folds()) return status;
  // Where a row is picked among its records, the values of a retraction count for nothing.
  ARROW_ASSIGN_OR_RAISE(const BatchPtr inserts, WithoutRetractions(rows));
  return CheckNotNullColumns(*inserts, fields);
}

}  // namespace headrace
