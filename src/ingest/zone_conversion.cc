#include "ingest/zone_conversion.h"

#include <utility>

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>
#include <arrow/util/iterator.h>

#include "base/error.h"
#include "base/memory.h"
#include "columns/conform_array.h"
#include "columns/faulty_row.h"
#include "columns/layout_checks.h"
#include "types/arrow_mapping.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {

DataType WithZonedTimestamps(const DataType& type) {
  if (type.kind() == TypeKind::kTimestamp)
    return DataType::Parse(Format("TIMESTAMP_LTZ({})", type.precision()))
        ->WithNullable(type.nullable());
  if (!ContainsKind(type, TypeKind::kTimestamp)) return type;
  std::vector<DataField> children = type.children();
  for (DataField& child : children) child.type = WithZonedTimestamps(child.type);
  return WithChildren(type, std::move(children));
}

Result<ZoneConversion> ZoneConversion::Make(const std::vector<DataField>& table,
                                            const LoadOptions& options) {
  ZoneConversion conversion;
  if (!options.time_zone) return conversion;
  ARROW_ASSIGN_OR_RAISE(conversion.zone_, InputZone::Named(*options.time_zone));
  for (const DataField& field : table) {
    // Whether a column may be null is left for the writer to check.
    if (ContainsKind(field.type, TypeKind::kTimestamp) ||
        ContainsKind(field.type, TypeKind::kZonedTimestamp))
      conversion.columns_.push_back({field.name, field.type.WithNullable(true)});
  }
  return conversion;
}

Result<BatchPtr> ZoneConversion::Apply(const arrow::RecordBatch& rows,
                                       int64_t first_row_number) const {
  if (columns_.empty())
    return arrow::RecordBatch::Make(rows.schema(), rows.num_rows(), rows.column_data());
  ARROW_RETURN_NOT_OK(CheckBufferSizes(rows));
  arrow::FieldVector fields = rows.schema()->fields();
  arrow::ArrayVector arrays = rows.columns();
  for (const DataField& column : columns_) {
    const int i = rows.schema()->GetFieldIndex(column.name);
    if (i < 0) continue;
    ARROW_ASSIGN_OR_RAISE(arrays[i], Convert(arrays[i], column, first_row_number));
    fields[i] = arrow::field(column.name, arrays[i]->type());
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), rows.num_rows(),
                                  std::move(arrays));
}

Result<ArrayPtr> ZoneConversion::Convert(const ArrayPtr& input, const DataField& field,
                                         int64_t first_row_number) const {
  const ArrowTypePtr target = ToArrowType(field.type);
  Result<ArrayPtr> whole =
      ConformOrNameRow(input, field, first_row_number, [&](const ArrayPtr& rows) {
        return ConformArray(rows, field.type, target, Origin::kUser, zone_);
      });
  if (!whole.status().IsCapacityError()) return whole;
  const int64_t half = input->length() / 2;
  ARROW_ASSIGN_OR_RAISE(ArrayPtr first, Convert(input->Slice(0, half), field, first_row_number));
  ARROW_ASSIGN_OR_RAISE(ArrayPtr rest, Convert(input->Slice(half), field, first_row_number + half));
  return arrow::Concatenate({std::move(first), std::move(rest)}, DataPool());
}

Status ZoneConvertingSink::Write(const arrow::RecordBatch& rows, int64_t row_number) {
  ARROW_ASSIGN_OR_RAISE(const BatchPtr converted, conversion_.Apply(rows, row_number));
  return sink_->Write(*converted, row_number);
}

Result<std::shared_ptr<arrow::RecordBatchReader>> ConvertZones(arrow::RecordBatchReader& stream,
                                                               const std::vector<DataField>& table,
                                                               const LoadOptions& options) {
  ARROW_ASSIGN_OR_RAISE(ZoneConversion conversion, ZoneConversion::Make(table, options));
  ARROW_ASSIGN_OR_RAISE(BatchPtr no_rows, MakeEmptyBatch(stream.schema()));
  ARROW_ASSIGN_OR_RAISE(no_rows, conversion.Apply(*no_rows, 0));
  auto next = [&stream, conversion = std::move(conversion),
               row_count = int64_t{0}]() mutable -> Result<BatchPtr> {
    ARROW_ASSIGN_OR_RAISE(BatchPtr batch, stream.Next());
    if (!batch) return batch;
    return conversion.Apply(*batch, std::exchange(row_count, row_count + batch->num_rows()));
  };
  return arrow::RecordBatchReader::MakeFromIterator(arrow::MakeFunctionIterator(std::move(next)),
                                                    no_rows->schema());
}

}  // namespace headrace
