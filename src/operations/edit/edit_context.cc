#include "operations/edit/edit_context.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "columns/sparse_rows.h"
#include "options/option_checks.h"
#include "types/arrow_mapping.h"
#include "types/fields.h"
#include "types/system_fields.h"

namespace headrace {
namespace {

// The editors of the old files, and the writer of new and moved rows, each spend what they are
// given.
Result<TablePtr> WithHalfTheBudget(const TableContext& table) {
  ARROW_ASSIGN_OR_RAISE(WriteOptions write, table.options.write);
  write.buffer_bytes -= write.buffer_bytes / 2;
  auto halved = std::make_shared<TableContext>(table);
  // Contexts that are derived from this one go by the overrides.
  ARROW_RETURN_NOT_OK(
      CapWriteBuffer(table.options.settings, write.buffer_bytes, halved->overrides));
  halved->options.write = write;
  return halved;
}

}  // namespace

Result<std::unique_ptr<EditContext>> EditContext::Open(TableView view, WriteRequest request) {
  ARROW_RETURN_NOT_OK(view.table->options.read_support);
  ARROW_RETURN_NOT_OK(view.table->options.write_support);
  if (request.overwrites)
    return Error(ErrorKind::kInvalidArgument, "an overwrite cannot change the rows that are there");

  ARROW_ASSIGN_OR_RAISE(const TablePtr table, WithHalfTheBudget(*view.table));
  view.table = table;
  ARROW_ASSIGN_OR_RAISE(CompactionContext files,
                        CompactionContext::Of(std::move(view), request.interrupt_check));
  auto edit = std::make_unique<EditContext>(EditContext{std::move(files), std::move(request)});
  edit->fields = table->schema.fields;
  ARROW_ASSIGN_OR_RAISE(edit->plan_of_input,
                        FilePlan::Make(*table, {.columns = PositionsOf(edit->fields),
                                                .interrupt_check = edit->request.interrupt_check}));
  const FilePlan& plan = edit->plan_of_input;
  edit->limits =
      edit->files.keyed ? edit->files.keyed->LimitsOfInput(plan.limits()) : plan.limits();
  if (table->options.tracks_rows) edit->fields.push_back(RowIdField());
  edit->limits.resize(edit->fields.size());
  ARROW_ASSIGN_OR_RAISE(edit->keys, KeyNormalizer::Of(table->schema, table->options));
  ARROW_ASSIGN_OR_RAISE(edit->kinds, RowKinds::Of(table->schema, table->options, edit->rules()));
  ARROW_ASSIGN_OR_RAISE(
      edit->blobs, ExternalBlobs::Open(*table, plan, edit->files.settings, edit->request.consumer));
  return edit;
}

Result<int> EditContext::FindColumnToSet(const std::string& name) const {
  ARROW_ASSIGN_OR_RAISE(const int column, PositionOfField(fields, name));
  if (!IsSystemField(fields[column])) return column;
  return Error(ErrorKind::kInvalidArgument, "column {} cannot be given a value", Quote(name));
}

BatchConformer EditContext::ConformerOf(const std::vector<int>& columns) const {
  std::vector<DataField> own_fields;
  std::vector<RowLimits> own_limits;
  for (const int column : columns) {
    own_fields.push_back(fields[column]);
    own_limits.push_back(limits[column]);
  }
  return {std::move(own_fields), table().environment.pool, {}, std::move(own_limits)};
}

Result<BatchPtr> EditContext::Admit(const arrow::RecordBatch& values) const {
  std::vector<int> columns = PositionsOf(fields);
  std::erase_if(columns, [&](int column) { return !HasColumn(values, column); });
  std::vector<DataField> own_fields;
  std::vector<RowLimits> own_limits;
  std::vector<ArrayPtr> arrays;
  for (const int column : columns) {
    own_fields.push_back(fields[column]);
    own_limits.push_back(limits[column]);
    arrays.push_back(values.column(column));
  }
  BatchPtr named =
      arrow::RecordBatch::Make(ToArrowSchema(own_fields), values.num_rows(), std::move(arrays));
  ARROW_RETURN_NOT_OK(Annotate(CheckRowSizes(*named, own_limits, 0), "the new values"));
  ARROW_ASSIGN_OR_RAISE(named, blobs->Store(named, files.interrupt_check));
  return SparseRows(*named, columns, width());
}

Status EditContext::CheckAreNotIndexed(const ColumnSet& columns,
                                       const std::vector<IndexEntry>& indexes) const {
  for (const IndexEntry& index : indexes) {
    if (!index.global) continue;
    auto ids = index.global->extra_field_ids.value_or(std::vector<std::optional<int32_t>>());
    ids.emplace_back(index.global->field_id);
    for (const int column : columns) {
      if (std::ranges::count(ids, std::optional(fields[column].id)) == 0) continue;
      return Error(ErrorKind::kUnsupported,
                   "column {} has a global index of the type {}, which Headrace cannot keep up to "
                   "date; drop the index first",
                   Quote(fields[column].name), Quote(index.type));
    }
  }
  return Status::OK();
}

Result<BatchPtr> SelectByName(const arrow::RecordBatch& batch,
                              const std::vector<DataField>& fields) {
  std::vector<int> positions;
  for (const DataField& field : fields) {
    positions.push_back(batch.schema()->GetFieldIndex(field.name));
    if (positions.back() < 0)
      return Error(ErrorKind::kInvalidData, "column {} is missing, or is given twice",
                   Quote(field.name));
  }
  return batch.SelectColumns(positions);
}

}  // namespace headrace
