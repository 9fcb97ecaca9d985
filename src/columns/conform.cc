#include "columns/conform.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "columns/conform_array.h"
#include "columns/faulty_row.h"
#include "columns/layout_checks.h"
#include "types/arrow_mapping.h"

namespace headrace {
namespace {

// MakeArrayOfNull gives nested runs a validity bitmap, which Arrow's own validation refuses.
void DropValidity(arrow::ArrayData& empty) {
  if (!empty.buffers.empty()) empty.buffers[0] = nullptr;
  for (const auto& child : empty.child_data) DropValidity(*child);
  if (empty.dictionary) DropValidity(*empty.dictionary);
}

}  // namespace

// RecordBatch::MakeEmpty needs a builder for each type, and Arrow lacks some.
Result<BatchPtr> MakeEmptyBatch(const std::shared_ptr<arrow::Schema>& schema) {
  std::vector<ArrayPtr> columns(schema->num_fields());
  for (int i = 0; i < schema->num_fields(); ++i) {
    ARROW_ASSIGN_OR_RAISE(columns[i], arrow::MakeArrayOfNull(schema->field(i)->type(), 0));
    DropValidity(*columns[i]->data());
  }
  return arrow::RecordBatch::Make(schema, 0, std::move(columns));
}

BatchConformer::BatchConformer(std::vector<DataField> fields, std::shared_ptr<WorkerPool> pool,
                               DefaultValues defaults, std::vector<RowLimits> limits)
    : fields_(std::move(fields)),
      schema_(ToArrowSchema(fields_)),
      pool_(std::move(pool)),
      defaults_(std::move(defaults)),
      limits_(std::move(limits)),
      optional_fields_(fields_) {
  limits_.resize(fields_.size());
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (defaults_.ArrayOf(i)) optional_fields_[i].type = fields_[i].type.WithNullable(true);
  }
}

Result<BatchPtr> BatchConformer::ConformSome(const arrow::RecordBatch& batch, int64_t begin,
                                             int64_t first_row_number) const {
  ARROW_ASSIGN_OR_RAISE(const auto sources,
                        MatchByName(optional_fields_, batch.schema()->fields()));
  if (begin == 0) ARROW_RETURN_NOT_OK(CheckBufferSizes(batch));
  for (int64_t rows = std::min(kMaxBatchRows, batch.num_rows() - begin);; rows /= 2) {
    std::vector<ArrayPtr> columns(fields_.size());
    const auto conform = [&](size_t i) {
      const auto column = static_cast<int>(i);
      const ArrayPtr input = sources[i] < 0 ? std::make_shared<arrow::NullArray>(rows)
                                            : batch.column(sources[i])->Slice(begin, rows);
      ARROW_ASSIGN_OR_RAISE(const ArrayPtr values,
                            sources[i] < 0 && defaults_.ArrayOf(i)
                                ? arrow::MakeArrayOfNull(schema_->field(column)->type(), rows)
                                : ConformColumn(input, column, first_row_number + begin));
      return defaults_.FillColumn(values, i, first_row_number + begin).Value(&columns[i]);
    };
    const Status status =
        pool_->ParallelForIf(rows * std::ssize(columns) > kParallelCells, columns.size(), conform);
    if (status.ok()) return arrow::RecordBatch::Make(schema_, rows, std::move(columns));
    if (!status.IsCapacityError() || rows <= 1) return status;
  }
}

Result<ArrayPtr> BatchConformer::ConformColumn(const ArrayPtr& input, int column,
                                               int64_t first_row_number) const {
  const DataField& field = fields_[column];
  const auto conform = [&](const ArrayPtr& rows) -> Result<ArrayPtr> {
    ARROW_ASSIGN_OR_RAISE(
        ArrayPtr canonical,
        ConformArray(rows, field.type, schema_->field(column)->type(), Origin::kUser));
    ARROW_RETURN_NOT_OK(limits_[column].CheckColumn(*canonical, field.type));
    return canonical;
  };
  return ConformOrNameRow(input, field, first_row_number, conform);
}

}  // namespace headrace
