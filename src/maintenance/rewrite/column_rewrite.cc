#include "maintenance/rewrite/column_rewrite.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/keep_rows.h"
#include "columns/row_builder.h"
#include "columns/sparse_rows.h"
#include "encoding/blob_value.h"
#include "maintenance/stored_values.h"
#include "metadata/partition_key.h"
#include "read/group_scan.h"
#include "schema/placement.h"
#include "types/fields.h"

namespace headrace {
namespace {

class SparseScan final : public ColumnSource {
 public:
  SparseScan(std::unique_ptr<ColumnSource> narrow, const std::vector<int>& columns, size_t width)
      : narrow_(std::move(narrow)), columns_(&columns), width_(width) {}

  Result<BatchPtr> Next() override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, narrow_->Next());
    return rows ? SparseRows(*rows, *columns_, width_) : nullptr;
  }

 private:
  std::unique_ptr<ColumnSource> narrow_;
  const std::vector<int>* columns_;
  size_t width_;
};

}  // namespace

Result<BatchPtr> BlankRowOf(const TableContext& table, const std::vector<int>& columns) {
  std::vector<ArrayPtr> blanks(table.schema.fields.size());
  for (const int column : columns) {
    const DataField& field = table.schema.fields[column];
    if (IsPartitionKey(table, field)) continue;
    const Value blank = field.type.nullable() ? Value() : StoredZeroOf(field.type);
    ARROW_ASSIGN_OR_RAISE(blanks[column], ArrayOfValues(List(1, blank), field.type));
  }
  return SparseRows(std::move(blanks), 1);
}

Result<std::unique_ptr<ColumnRewrite>> ColumnRewrite::Open(FileOutput& output,
                                                           std::span<const StoredGroup> groups) {
  const TableContext& table = *output.context().file_table;
  auto rewrite = std::make_unique<ColumnRewrite>();
  rewrite->output_ = &output;
  for (const StoredGroup& stored : groups) {
    std::ranges::copy_if(stored.entries, std::back_inserter(rewrite->old_files_),
                         [](const ManifestEntry* entry) {
                           return RoleOfFile(entry->file.file_name) != FileRole::kBlob;
                         });
  }
  bool has_normal_column = false;
  for (const int column : PositionsOf(table.schema.fields) | std::views::reverse) {
    const DataField& field = table.schema.fields[column];
    const Placement placement = PlacementOf(field, table.options.sidecars);
    const bool is_stored = std::ranges::any_of(
        groups, [&](const StoredGroup& stored) { return !stored.group.SegmentsOf(field).empty(); });
    const bool is_normal = !IsInBlobSidecar(placement) && placement != Placement::kVectorFile;
    // A group needs a normal file, also once all columns that its own had are dropped.
    const bool is_needed = is_stored || (is_normal && !has_normal_column);
    if (IsInBlobSidecar(placement) || !is_needed) continue;
    has_normal_column |= is_normal;
    rewrite->columns_.insert(rewrite->columns_.begin(), column);
  }
  ARROW_ASSIGN_OR_RAISE(rewrite->blank_row_, BlankRowOf(table, rewrite->columns_));
  ARROW_ASSIGN_OR_RAISE(rewrite->plan_, FilePlan::Make(table, {rewrite->columns_}));
  ARROW_RETURN_NOT_OK(rewrite->plan_.CheckAvailable());
  return rewrite;
}

RowCursor ColumnRewrite::CursorOf(const FileGroup& group) const {
  return RowCursor([this, &group]() -> Result<std::unique_ptr<ColumnSource>> {
    ARROW_ASSIGN_OR_RAISE(auto narrow, ScanGroup(output_->scan_context(), group, columns_));
    return std::make_unique<SparseScan>(std::move(narrow), columns_, blank_row_->num_columns());
  });
}

BatchPtr ColumnRewrite::Blanked(const BatchPtr& rows, int64_t first, const Bitmap& deleted) const {
  return BlankedRows(rows, first, deleted.Between(first, first + rows->num_rows()).span(),
                     *blank_row_);
}

Result<bool> ColumnRewrite::AreBlank(const FileGroup& group, const Bitmap& deleted) const {
  // What the rows hold in a dropped column cannot be read.
  const auto is_dropped = [&](int32_t id) {
    return FindFieldById(output_->context().table().schema.fields, id) == nullptr;
  };
  for (const FileGroup::File& file : group.files) {
    if (!deleted.empty() && file.role != FileRole::kBlob &&
        std::ranges::any_of(file.field_ids.value(), is_dropped))
      return false;
  }
  RowCursor cursor = CursorOf(group);
  const PodVector<uint32_t> positions = deleted.Between(0, group.row_count);
  for (const int64_t position : positions.span()) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr row, cursor.ReadSome({position, position + 1}));
    for (const int column : columns_) {
      if (HasColumn(*blank_row_, column) &&
          !(row && row->column(column)->Equals(blank_row_->column(column))))
        return false;
    }
  }
  return true;
}

void ColumnRewrite::Begin() { output_->Begin(plan_, {.size_bytes = RollingTargets::kNever}); }

Status ColumnRewrite::Write(const BatchPtr& rows) {
  ARROW_RETURN_NOT_OK(CheckStoredValuesFit(rows, output_->context().table().schema.fields,
                                           plan_.limits(), nullptr));
  return output_->Write(*rows);
}

Result<DataFileMeta> ColumnRewrite::End(int64_t first_row_id) {
  ARROW_ASSIGN_OR_RAISE(const std::span<DataFileMeta> files,
                        output_->End({.first_row_id = first_row_id}));
  TakeNumbersOf(old_files_, files);
  return files[0];
}

}  // namespace headrace
