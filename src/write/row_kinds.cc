#include "write/row_kinds.h"

#include <algorithm>
#include <array>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/array_values.h"
#include "columns/row_builder.h"
#include "columns/zero_value.h"
#include "encoding/blob_value.h"
#include "options/option_keys.h"
#include "schema/placement.h"
#include "types/arrow_mapping.h"
#include "types/system_fields.h"

namespace headrace {
namespace {

constexpr std::array<std::string_view, 4> kKindNames = {"+i", "-u", "+u", "-d"};

Result<BatchPtr> WithKinds(const arrow::RecordBatch& rows, PodVector<RowKind> kinds) {
  return rows.AddColumn(rows.num_columns(), RowKindField().name,
                        std::make_shared<arrow::Int8Array>(rows.num_rows(), kinds.Release()));
}

}  // namespace

Result<RowKinds> RowKinds::Of(const Schema& schema, const TableOptions& options,
                              const MergeRules* rules) {
  ARROW_ASSIGN_OR_RAISE(const RowKindOptions given, options.row_kinds);
  RowKinds kinds;
  kinds.rules_ = rules;
  kinds.ignores_deletes_ = given.ignores_deletes;
  kinds.ignores_update_before_ = given.ignores_update_before;
  for (const DataField& field : schema.fields)
    kinds.is_copied_.push_back(PlacementOf(field, options.sidecars) != Placement::kDescriptor);
  if (given.kind_column) {
    kinds.kind_field_ = FindField(schema.fields, *given.kind_column);
    if (!kinds.kind_field_ || !IsText(schema.fields[*kinds.kind_field_].type.kind()))
      return BadOptionValue("rowkind.field", *given.kind_column, "a text column");
  }
  return kinds;
}

Result<RowKind> RowKinds::Parse(const Value& text) const {
  const auto* name = text.is_null()
                         ? kKindNames.end()
                         : std::ranges::find(kKindNames, AsciiLower(std::get<std::string>(text)));
  if (name != kKindNames.end()) return static_cast<RowKind>(name - kKindNames.begin());
  return Error(ErrorKind::kInvalidData,
               "column {} is the 'rowkind.field', but {} is none of +I, -U, +U and -D",
               Quote(rules_->fields[kind_field_.value_or(0)].name), text.ToString());
}

Result<std::optional<RowKind>> RowKinds::KindOfRow(const List& row, RowKind given) const {
  if (rules_ == nullptr) {
    if (!IsRetraction(given)) return given;
    if (ignores_deletes_ || (ignores_update_before_ && given == RowKind::kUpdateBefore))
      return std::nullopt;
    return Error(ErrorKind::kInvalidData, "an append table takes no row of the kind {}",
                 given == RowKind::kDelete ? "DELETE" : "UPDATE_BEFORE");
  }
  ARROW_ASSIGN_OR_RAISE(const RowKind kind, kind_field_ ? Parse(row[*kind_field_]) : given);
  ARROW_RETURN_NOT_OK(rules_->CheckTakes(kind));
  return kind;
}

Result<BatchPtr> RowKinds::AddKinds(const BatchPtr& rows, int64_t first_row_number) const {
  if (rules_ == nullptr) return rows;
  PodVector<RowKind> kinds;
  kinds.Fill(rows->num_rows(), RowKind::kInsert);
  for (int64_t row = 0; kind_field_ && row < rows->num_rows(); ++row) {
    Status status =
        Parse(ValueAt(*rows->column_data()[*kind_field_], row, rules_->fields[*kind_field_].type))
            .Value(&kinds[row]);
    status &= rules_->CheckTakes(kinds[row]);
    if (!status.ok()) return Annotate(status, Format("row {}", first_row_number + row));
  }
  return WithKinds(*rows, std::move(kinds));
}

std::vector<DataField> RowKinds::FieldsThatOrderDeletes() const {
  if (rules_ == nullptr || rules_->ignores_deletes) return {};
  std::vector<DataField> fields = rules_->sequence_fields.fields;
  for (const MergeRules::SequenceGroup& group : rules_->groups) {
    if (group.removes_row) std::ranges::copy(group.order.fields, std::back_inserter(fields));
  }
  return fields;
}

Status RowKinds::CheckCanDelete(const arrow::Schema& input) const {
  if (rules_ == nullptr)
    return Error(ErrorKind::kInvalidArgument,
                 "only a table with a primary key has rows that can be deleted by key");
  if (rules_->ignores_deletes) return Status::OK();
  if (!rules_->RemovesRows()) {
    return Error(ErrorKind::kInvalidArgument,
                 "the table's 'merge-engine' removes no rows; partial-update and aggregation do "
                 "with their option 'remove-record-on-delete'");
  }
  ARROW_RETURN_NOT_OK(rules_->CheckTakes(RowKind::kDelete));
  for (const DataField& field : FieldsThatOrderDeletes()) {
    if (input.GetFieldIndex(field.name) < 0) {
      return Error(ErrorKind::kInvalidData,
                   "column {} is missing, which a delete from this table needs", Quote(field.name));
    }
  }
  return Status::OK();
}

Status RowKinds::CheckTakesBareKeys() const {
  const std::vector<DataField> ordering = FieldsThatOrderDeletes();
  if (ordering.empty()) return Status::OK();
  return Error(ErrorKind::kInvalidData,
               "a delete may have only its key, but this table needs column {} too; read the "
               "changes with `compare`",
               Quote(ordering[0].name));
}

std::vector<DataField> RowKinds::FieldsOfDeletes() const {
  std::vector<DataField> fields = rules_ == nullptr ? std::vector<DataField>() : rules_->fields;
  for (size_t i = 0; i < fields.size(); ++i)
    fields[i].type = fields[i].type.WithNullable(!rules_->is_primary_key[i]);
  return fields;
}

Result<BatchPtr> RowKinds::AsDeletes(const arrow::RecordBatch& rows) const {
  std::vector<ArrayPtr> columns = rows.columns();
  for (size_t i = 0; i < columns.size(); ++i) {
    const DataType& type = rules_->fields[i].type;
    if (type.nullable() || columns[i]->null_count() == 0) continue;
    List values(rows.num_rows(), is_copied_[i] ? ZeroOf(type) : StoredZeroOf(type));
    for (int64_t row = 0; row < rows.num_rows(); ++row) {
      if (columns[i]->IsValid(row)) values[row] = ValueAt(*columns[i]->data(), row, type);
    }
    ARROW_ASSIGN_OR_RAISE(columns[i], ArrayOfValues(values, type));
  }
  // Java takes a row's kind from that column when it replays a postponed bucket.
  if (kind_field_) {
    ARROW_ASSIGN_OR_RAISE(
        columns[*kind_field_],
        ArrayOfValues(List(rows.num_rows(), std::string("-D")), rules_->fields[*kind_field_].type));
  }
  PodVector<RowKind> kinds;
  kinds.Fill(rows.num_rows(), RowKind::kDelete);
  return WithKinds(
      *arrow::RecordBatch::Make(ToArrowSchema(rules_->fields), rows.num_rows(), std::move(columns)),
      std::move(kinds));
}

}  // namespace headrace
