#include "maintenance/rewrite/blob_rewrite.h"

#include <algorithm>
#include <utility>

#include <arrow/array/builder_binary.h>
#include <arrow/array/util.h>
#include <arrow/scalar.h>

#include "columns/nested_items.h"
#include "columns/row_builder.h"
#include "columns/sparse_rows.h"
#include "columns/zero_value.h"
#include "headrace/blob_descriptor.h"
#include "read/blob_scan.h"
#include "schema/placement.h"
#include "types/fields.h"

namespace headrace {
namespace {

Run RowsOf(const FileGroup& layers) {
  Run rows = layers.files[0].rows;
  for (const FileGroup::File& file : layers.files)
    rows = {std::min(rows.begin, file.rows.begin), std::max(rows.end, file.rows.end)};
  return rows;
}

// Whether a value that a scan of blob files gives is null or empty.
bool HoldsNothing(const Value& value) {
  if (const auto* descriptor = std::get_if<Bytes>(&value))
    return BlobDescriptor::Parse(descriptor->data).ValueOr(BlobDescriptor()).length == 0;
  return value.is_null() || value == Value(List()) || value == Value(Entries());
}

}  // namespace

BlobRewrite::BlobRewrite(FileOutput& output, const StoredGroup& layers, int column, bool is_partial)
    : output_(&output),
      layers_(&layers),
      column_(column),
      is_partial_(is_partial),
      rows_(RowsOf(layers.group)),
      cursor_(NewCursor()) {}

Result<std::unique_ptr<BlobRewrite>> BlobRewrite::Open(FileOutput& output,
                                                       const StoredGroup& layers, int column,
                                                       bool is_partial) {
  std::unique_ptr<BlobRewrite> rewrite(new BlobRewrite(output, layers, column, is_partial));
  ARROW_ASSIGN_OR_RAISE(rewrite->plan_,
                        FilePlan::Make(*output.context().file_table,
                                       {.columns = {column},
                                        .is_update = true,
                                        .interrupt_check = output.context().interrupt_check}));
  return rewrite;
}

RowCursor BlobRewrite::NewCursor() const {
  return RowCursor(
      [this] { return ScanBlobLayers(output_->context().table(), layers_->group, field(), rows_); },
      rows_.begin);
}

Result<bool> BlobRewrite::HasBlobsOf(const Bitmap& deleted) const {
  RowCursor cursor = NewCursor();
  const PodVector<uint32_t> positions = deleted.Between(rows_.begin, rows_.end);
  for (const int64_t position : positions.span()) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr row, cursor.ReadSome({position, position + 1}));
    if (!HoldsNothing(ValueAt(*row->column_data(0), 0, field().type))) return true;
  }
  return false;
}

// A writer of an update takes the table's columns, and then the marks.
Result<BatchPtr> BlobRewrite::ToWrite(const BatchPtr& scanned, int64_t first,
                                      const Bitmap& deleted) const {
  const TableContext& table = output_->context().table();
  const DataType type = field().type.WithNullable(true);
  std::vector<ArrayPtr> arrays(table.schema.fields.size() + 1);
  ARROW_ASSIGN_OR_RAISE(arrays[column_], SealedDescriptors(scanned->column(0), type));
  ARROW_ASSIGN_OR_RAISE(
      arrays.back(),
      is_partial_ ? scanned->column(1)
                  : arrow::MakeArrayFromScalar(arrow::BooleanScalar(false), scanned->num_rows()));

  // A video has no empty frame.
  const bool is_video = PlacementOf(field(), table.options.sidecars) == Placement::kVideoFile;
  std::vector<ArrayPtr> blank(arrays.size());
  ARROW_ASSIGN_OR_RAISE(blank[column_],
                        ArrayOfValues(List(1, is_video ? Value() : BlankOf(field().type)), type));
  return BlankedRows(SparseRows(std::move(arrays), scanned->num_rows()), first,
                     deleted.Between(first, first + scanned->num_rows()).span(),
                     *SparseRows(std::move(blank), 1));
}

Status BlobRewrite::Copy(Run rows, const Bitmap& deleted) {
  output_->Begin(plan_, {.size_bytes = RollingTargets::kNever});
  ARROW_RETURN_NOT_OK(
      cursor_.ForEachBatch(rows, [&](const BatchPtr& scanned, int64_t first) -> Status {
        ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, ToWrite(scanned, first, deleted));
        return output_->Write(*batch);
      }));
  ARROW_ASSIGN_OR_RAISE(
      const std::span<DataFileMeta> files,
      output_->End({.first_row_id = layers_->group.first_row_id.value() + rows.begin}));
  TakeNumbersOf(layers_->entries, files);
  // Java 1 wants one schema for all blob files of a group. A blob column is the same in each.
  for (DataFileMeta& file : files) file.schema_id = layers_->entries[0]->file.schema_id;
  return Status::OK();
}

std::optional<int> ColumnOfBlobFile(const TableContext& table, const FileGroup::File& file) {
  const std::vector<DataField>& fields = table.schema.fields;
  const auto field =
      std::ranges::find_if(fields, [&](const DataField& one) { return file.Has(one); });
  return field == fields.end() ? std::nullopt : std::optional<int>(field - fields.begin());
}

Result<ArrayPtr> SealedDescriptors(const ArrayPtr& column, const DataType& type) {
  ARROW_ASSIGN_OR_RAISE(const NestedItems nested, NestedItems::Of(column, type));
  arrow::BinaryBuilder sealed;
  for (const std::optional<std::string_view> value : arrow::BinaryArray(nested.items()->data())) {
    ARROW_ASSIGN_OR_RAISE(const BlobDescriptor source,
                          value ? BlobDescriptor::Parse(*value) : BlobDescriptor());
    ARROW_RETURN_NOT_OK(value ? sealed.Append(BlobOfSource(source)) : sealed.AppendNull());
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr items, sealed.Finish());
  return nested.With(items, column->length(), column->type());
}

}  // namespace headrace
