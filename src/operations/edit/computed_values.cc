#include "operations/edit/computed_values.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "columns/sparse_rows.h"
#include "types/arrow_mapping.h"
#include "types/fields.h"

namespace headrace {

Result<std::unique_ptr<ComputedValues>> ComputedValues::Bind(const EditContext& context,
                                                             const ComputedColumns& computed) {
  if (!computed.compute || computed.columns.empty())
    return Error(ErrorKind::kInvalidArgument, "computed columns need a name and a function");
  if (computed.batch_rows < 1)
    return Error(ErrorKind::kInvalidArgument, "`batch_rows` must be positive");
  auto values = std::make_unique<ComputedValues>();
  values->context_ = &context;
  values->computed_ = &computed;
  for (const std::string& name : computed.read_columns) {
    ARROW_ASSIGN_OR_RAISE(const int column, PositionOfField(context.fields, name));
    values->read_columns_.push_back(column);
    values->read_fields_.push_back(context.fields[column]);
  }
  for (const std::string& name : computed.columns) {
    ARROW_ASSIGN_OR_RAISE(const int column, context.FindColumnToSet(name));
    if (std::ranges::count(computed.columns, name) > 1)
      return Error(ErrorKind::kInvalidArgument, "column {} is given twice", Quote(name));
    values->set_columns_.push_back(column);
    values->set_fields_.push_back(context.fields[column]);
  }
  ARROW_ASSIGN_OR_RAISE(values->blobs_, BlobResolver::Make(context.table(), values->read_fields_));
  return values;
}

Result<BatchPtr> ComputedValues::ComputeSome(const ScannedRows& scanned,
                                             std::span<const int64_t> positions) {
  ARROW_ASSIGN_OR_RAISE(
      BatchPtr rows,
      scanned.At(positions.first(std::min(std::ssize(positions), computed_->batch_rows))));
  ARROW_ASSIGN_OR_RAISE(rows, rows->SelectColumns(read_columns_));
  rows = arrow::RecordBatch::Make(ToArrowSchema(read_fields_), rows->num_rows(), rows->columns());
  ARROW_ASSIGN_OR_RAISE(rows, blobs_.ResolveSome(*rows, *scanned.group));

  ARROW_ASSIGN_OR_RAISE(const BatchPtr given, computed_->compute(rows));
  constexpr std::string_view kOrigin = "the function's result";
  if (!given || given->num_rows() != rows->num_rows()) {
    return Error(ErrorKind::kInvalidData, "{} has {} rows, but it was given {}", kOrigin,
                 given ? given->num_rows() : 0, rows->num_rows());
  }
  ARROW_RETURN_NOT_OK(Annotate(SelectByName(*given, set_fields_), kOrigin));
  ARROW_ASSIGN_OR_RAISE(
      BatchPtr values,
      Annotate(context_->ConformerOf(set_columns_).ConformSome(*given, 0, row_count_), kOrigin));
  if (values->num_rows() < given->num_rows())
    return Error(ErrorKind::kInvalidData, "{} is too large; lower `batch_rows`", kOrigin);
  row_count_ += values->num_rows();
  // The function may use its memory again, as numpy's arrays allow.
  return CopyOfRows(*values);
}

}  // namespace headrace
