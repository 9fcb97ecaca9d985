#include "merge/folded_records.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/exec.h>
#include <arrow/record_batch.h>

#include "base/memory.h"
#include "columns/row_builder.h"

namespace headrace {

Result<ArrayPtr> TakeRows(const arrow::Array& column, const arrow::Array& rows) {
  arrow::compute::ExecContext context(DataPool());
  return arrow::compute::Take(column, rows, arrow::compute::TakeOptions::NoBoundsCheck(), &context);
}

Status FoldedRecords::Column::Add(HeldValue value) {
  if (value.row != HeldValue::kNone) return rows_.Append(value.row);
  if (!value.made.is_null()) {
    made_positions_.push_back(rows_.length());
    made_.push_back(std::move(value.made));
  }
  return rows_.AppendNull();
}

Result<ArrayPtr> FoldedRecords::Column::Finish(const arrow::Array& source, const DataType& type) {
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr rows, rows_.Finish());
  ARROW_ASSIGN_OR_RAISE(ArrayPtr taken, TakeRows(source, *rows));
  if (made_.empty()) return taken;
  PodVector<int64_t> positions;
  for (int64_t i = 0; i < taken->length(); ++i) positions.Push(i);
  for (int64_t i = 0; i < std::ssize(made_); ++i)
    positions[made_positions_[i]] = taken->length() + i;
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr made, ArrayOfValues(made_, type));
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr both, arrow::Concatenate({taken, made}));
  return TakeRows(*both, arrow::Int64Array(taken->length(), positions.Release()));
}

FoldedRecords::FoldedRecords(const MergeRules& rules, const arrow::RecordBatch& source,
                             KeyFold& fold)
    : rules_(&rules),
      source_(&source),
      fold_(&fold),
      source_kinds_(source.column_data(rules.kind_column())->GetValues<RowKind>(1)),
      source_numbers_(source.column_data(rules.sequence_column())->GetValues<int64_t>(1)),
      columns_(rules.fields.size()) {}

Status FoldedRecords::AddRow(std::span<const uint32_t> rows) {
  fold_->set_lifts_key_limits(false);
  return AddFold(rows, {}, rows.size() == 1);
}

Status FoldedRecords::AddFoldedRow(std::span<const uint32_t> rows) {
  fold_->set_lifts_key_limits(false);
  return AddFold(rows, {}, /*is_lone=*/false);
}

Status FoldedRecords::AddRecord(std::span<const uint32_t> rows) {
  return AddFold(rows, rules_->sequence_fields.indices, rows.size() == 1);
}

Status FoldedRecords::AddFold(std::span<const uint32_t> rows,
                              const std::vector<int>& columns_of_last, bool is_lone) {
  ARROW_ASSIGN_OR_RAISE(const RowKind kind, is_lone ? source_kinds_[rows[0]] : fold_->Fold(rows));
  AddKindAndNumber(kind, rows.back());
  std::vector<HeldValue>& values = fold_->values();
  for (const int column : columns_of_last) values[column] = {rows.back()};
  for (int i = 0; i < std::ssize(columns_); ++i) {
    if (is_lone) {
      values[i] = {rows[0]};
    } else if (!rules_->fields[i].type.nullable() && values[i].is_null()) {
      // A retraction has left nothing of the column, which then shows the retracted value.
      values[i] = {fold_->NewestInGroupOf(i).value_or(rows.back())};
    }
    ARROW_RETURN_NOT_OK(columns_[i].Add(std::move(values[i])));
  }
  return Status::OK();
}

Status FoldedRecords::AddEmptyDelete(uint32_t row) {
  AddKindAndNumber(RowKind::kDelete, row);
  for (int i = 0; i < std::ssize(columns_); ++i) {
    const bool is_nullable = rules_->fields[i].type.nullable();
    HeldValue value;
    if (const std::optional<Aggregator>& function = rules_->aggregators[i];
        function && !is_nullable)
      value.made = function->Neutral();
    // The other NOT NULL columns keep a value that the key's next record replaces.
    if (rules_->is_constant[i] || rules_->IsSequenceColumn(i) || rules_->row_kind_column == i ||
        (!is_nullable && value.is_null()))
      value = {row};
    ARROW_RETURN_NOT_OK(columns_[i].Add(std::move(value)));
  }
  return Status::OK();
}

void FoldedRecords::AddKindAndNumber(RowKind kind, uint32_t row) {
  kinds_.Push(kind);
  numbers_.Push(source_numbers_[row]);
}

Result<BatchPtr> FoldedRecords::Finish() {
  const int64_t row_count = std::ssize(kinds_);
  std::vector<ArrayPtr> arrays(columns_.size());
  for (int i = 0; i < std::ssize(columns_); ++i) {
    ARROW_ASSIGN_OR_RAISE(arrays[i],
                          columns_[i].Finish(*source_->column(i), rules_->fields[i].type));
  }
  arrays.push_back(std::make_shared<arrow::Int64Array>(row_count, numbers_.Release()));
  arrays.push_back(std::make_shared<arrow::Int8Array>(row_count, kinds_.Release()));
  return arrow::RecordBatch::Make(source_->schema(), row_count, std::move(arrays));
}

}  // namespace headrace
