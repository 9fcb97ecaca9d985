#include "operations/edit/row_id_update.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <string_view>
#include <utility>

#include <arrow/array.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/sparse_rows.h"
#include "metadata/manifest_reader.h"
#include "options/option_keys.h"
#include "read/live_rows.h"
#include "read/scan.h"
#include "types/fields.h"
#include "types/system_fields.h"

namespace headrace {

Result<std::unique_ptr<RowIdUpdate>> RowIdUpdate::Open(
    const TablePtr& table, std::optional<std::vector<std::string>> columns,
    const WriteRequest& request) {
  ARROW_RETURN_NOT_OK(table->options.write_support);
  if (!table->options.has_data_evolution)
    return BadOptionValue("data-evolution.enabled", "false", "true for an update by row id");
  auto update = std::make_unique<RowIdUpdate>();
  update->takes_all_columns_ = !columns;
  update->names_ = std::move(columns);
  // A handle that is pinned to a snapshot says that the new values were worked out from that one.
  ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> pinned, PinnedSnapshot(*table));
  ARROW_ASSIGN_OR_RAISE(TableView latest, TableView::Of(table->ShowingLatestRows(), {}));
  update->base_ = SnapshotRef::Of(pinned ? pinned : latest.snapshot);
  ARROW_ASSIGN_OR_RAISE(update->context_, EditContext::Open(std::move(latest), request));
  const TableView& view = update->context_->files.view;
  if (!view.snapshot) return update;
  ARROW_ASSIGN_OR_RAISE(update->entries_, ReadLiveEntriesMatching(view, std::nullopt));
  ARROW_ASSIGN_OR_RAISE(update->indexes_, ReadIndexManifest(*table, *view.snapshot));
  ARROW_ASSIGN_OR_RAISE(update->buckets_,
                        StoredBucketsOf(view, std::nullopt, update->entries_, update->indexes_));
  for (const StoredBucket& bucket : update->buckets_) {
    for (const auto& [group, entries] : bucket.groups) {
      if (group.first_row_id)
        update->targets_.emplace(*group.first_row_id + group.row_count - 1,
                                 Target{&bucket, &group});
    }
  }
  return update;
}

Status RowIdUpdate::Plan(const arrow::RecordBatchVector& batches) {
  std::vector<std::string> names = names_.value_or(std::vector<std::string>());
  for (const BatchPtr& batch : batches) {
    if (takes_all_columns_)
      std::ranges::move(batch->schema()->field_names(), std::back_inserter(names));
  }
  std::erase(names, RowIdField().name);
  ColumnSet columns;
  for (const std::string& name : names) {
    ARROW_ASSIGN_OR_RAISE(const int column, context_->FindColumnToSet(name));
    if (std::ranges::count(context_->table().schema.partition_keys, name) > 0) {
      return Error(ErrorKind::kInvalidArgument,
                   "column {} is a partition key, which an update cannot change", Quote(name));
    }
    if (plan_ && std::ranges::count(plan_->columns, column) == 0)
      return Error(ErrorKind::kInvalidData, "column {} is not in the first rows", Quote(name));
    columns.insert(column);
  }
  if (plan_) return Status::OK();
  if (columns.empty())
    return Error(ErrorKind::kInvalidArgument, "an update needs a column beside '_ROW_ID'");
  ARROW_RETURN_NOT_OK(context_->CheckAreNotIndexed(columns, indexes_));
  ARROW_ASSIGN_OR_RAISE(plan_, UpdatePlan::Make(*context_, columns));
  return Status::OK();
}

Status RowIdUpdate::Conform(const arrow::RecordBatchVector& batches,
                            std::vector<ChunkedColumn>& columns,
                            std::vector<InputRow>& rows) const {
  std::vector<int> positions = plan_->columns;
  positions.push_back(FindField(context_->fields, RowIdField().name).value());
  std::vector<DataField> fields;
  std::vector<RowLimits> limits;
  for (const int column : positions) {
    fields.push_back(context_->fields[column]);
    limits.push_back(context_->limits[column]);
  }
  const BatchConformer conformer = context_->ConformerOf(positions);
  for (const BatchPtr& batch : batches) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr input, SelectByName(*batch, fields));
    const int64_t first = std::ssize(rows);
    if (first + input->num_rows() > std::numeric_limits<int32_t>::max())
      return Error(ErrorKind::kInvalidArgument, "an update this large must be given as a stream");
    while (std::ssize(rows) < first + input->num_rows()) {
      ARROW_ASSIGN_OR_RAISE(
          const BatchPtr part,
          conformer.ConformSome(*input, std::ssize(rows) - first, row_count_ + first));
      ARROW_RETURN_NOT_OK(CheckRowSizes(*part, limits, row_count_ + std::ssize(rows)));
      for (int i = 0; i < std::ssize(columns); ++i) columns[i].Append(part->column(i));
      const arrow::Int64Array ids(part->column_data().back());
      for (int64_t row = 0; row < ids.length(); ++row)
        rows.push_back({ids.Value(row), static_cast<uint32_t>(rows.size())});
    }
  }
  return Status::OK();
}

// Takes rows that are sorted by their ids, and returns those that are in the group of the first.
Result<RowIdUpdate::TargetRows> RowIdUpdate::FindTargetOfFirst(std::span<const InputRow> rows) {
  const auto refuse = [](int64_t id, std::string_view fault) {
    return Error(ErrorKind::kInvalidData, "column '_ROW_ID' has {}{}", id, fault);
  };
  constexpr std::string_view kNoRow = ", which no row of the table has";
  const auto found = targets_.lower_bound(rows[0].id);
  if (found == targets_.end() || found->second.group->first_row_id > rows[0].id)
    return refuse(rows[0].id, kNoRow);
  Target& target = found->second;
  if (rows[0].id < target.next_row_id) {
    return refuse(rows[0].id,
                  " after later rows; a stream must have its rows in the order in which a read "
                  "gives them");
  }
  if (!target.deleted) {
    ARROW_ASSIGN_OR_RAISE(target.deleted, DeletedRowsOf(context_->table(), *target.group));
  }
  rows = {rows.begin(), std::ranges::upper_bound(rows, found->first, {}, &InputRow::id)};
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i > 0 && rows[i].id == rows[i - 1].id) return refuse(rows[i].id, " twice");
    if (target.deleted->Contains(rows[i].id - target.group->first_row_id.value()))
      return refuse(rows[i].id, kNoRow);
  }
  return TargetRows{&target, rows};
}

Status RowIdUpdate::Write(const arrow::RecordBatchVector& batches) {
  if (batches.empty()) return Status::OK();
  ARROW_RETURN_NOT_OK(Plan(batches));
  std::vector<ChunkedColumn> columns(plan_->columns.size());
  std::vector<InputRow> rows;
  ARROW_RETURN_NOT_OK(Conform(batches, columns, rows));
  std::ranges::sort(rows, {}, &InputRow::id);
  std::vector<TargetRows> parts;
  for (std::span<const InputRow> left = rows; !left.empty();
       left = left.subspan(parts.back().rows.size())) {
    ARROW_ASSIGN_OR_RAISE(parts.emplace_back(), FindTargetOfFirst(left));
  }
  // The open group comes first. That of the last row comes last, since the next call may go on in
  // it.
  std::ranges::sort(parts, {}, [&](const TargetRows& part) {
    return std::pair(part.target != open_target_, part.rows.back().number);
  });
  for (const TargetRows& part : parts) ARROW_RETURN_NOT_OK(WriteRows(part, columns));
  row_count_ += std::ssize(rows);
  return Status::OK();
}

Status RowIdUpdate::WriteRows(const TargetRows& part, const std::vector<ChunkedColumn>& columns) {
  const FileGroup& group = *part.target->group;
  if (part.target != open_target_) {
    ARROW_RETURN_NOT_OK(EndGroup());
    open_target_ = part.target;
    update_.emplace(*context_, *plan_, part.target->bucket->bucket, group, *part.target->deleted);
  }
  open_target_->next_row_id = part.rows.back().id + 1;
  int64_t row_bytes = 1;
  for (const ChunkedColumn& column : columns) row_bytes += column.row_bytes();
  const size_t step = std::clamp<int64_t>(context_->files.settings.budget.chunk_bytes() / row_bytes,
                                          1, kMaxBatchRows);
  for (size_t begin = 0; begin < part.rows.size(); begin += step) {
    Patch patch;
    std::vector<uint32_t> numbers;
    for (const InputRow row : part.rows.subspan(begin, std::min(step, part.rows.size() - begin))) {
      patch.positions.push_back(row.id - group.first_row_id.value());
      numbers.push_back(row.number);
    }
    std::vector<ArrayPtr> arrays(context_->width());
    for (size_t i = 0; i < columns.size(); ++i)
      arrays[plan_->columns[i]] = columns[i].Take(numbers);
    // A file writer may keep its rows, and a stream may use their memory again.
    const BatchPtr values = CopyOfRows(*SparseRows(std::move(arrays), std::ssize(numbers)));
    ARROW_ASSIGN_OR_RAISE(patch.values, context_->Admit(*values));
    ARROW_RETURN_NOT_OK(update_->Write({&patch, 1}));
  }
  return Status::OK();
}

Status RowIdUpdate::EndGroup() {
  if (!update_) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(UpdatedGroup group, update_->Finish());
  update_.reset();
  std::exchange(open_target_, nullptr)->next_row_id = group.row_ids.end;
  group.written.change.base = base_;
  finished_.push_back(std::move(group));
  return Status::OK();
}

Result<PreparedEdit> RowIdUpdate::Finish() {
  ARROW_RETURN_NOT_OK(EndGroup());
  ARROW_RETURN_NOT_OK(context_->blobs->Finish());
  std::ranges::sort(finished_, {}, [](const UpdatedGroup& group) { return group.row_ids.begin; });
  PreparedEdit prepared = {.counts = {.updated_count = row_count_}};
  for (const UpdatedGroup& group : finished_) prepared.changes.push_back(group.Describe(*context_));
  for (UpdatedGroup& group : finished_) ReleaseFiles(group.written.files);
  return prepared;
}

Result<PreparedEdit> UpdateByRowId(const TablePtr& table, const arrow::RecordBatchVector& batches,
                                   const std::optional<std::vector<std::string>>& columns,
                                   const WriteRequest& request) {
  return CatchExceptions([&]() -> Result<PreparedEdit> {
    ARROW_ASSIGN_OR_RAISE(const auto update, RowIdUpdate::Open(table, columns, request));
    ARROW_RETURN_NOT_OK(update->Write(batches));
    return update->Finish();
  });
}

Result<PreparedEdit> UpdateByRowId(const TablePtr& table, arrow::RecordBatchReader& stream,
                                   const std::optional<std::vector<std::string>>& columns,
                                   const WriteRequest& request) {
  return CatchExceptions([&]() -> Result<PreparedEdit> {
    ARROW_ASSIGN_OR_RAISE(const auto update, RowIdUpdate::Open(table, columns, request));
    while (true) {
      ARROW_RETURN_NOT_OK(Poll(request.interrupt_check));
      const Result<BatchPtr> batch = stream.Next();
      if (!batch.ok() && batch.status().detail()) return batch.status();
      ARROW_RETURN_NOT_OK(
          Blame(batch.status(), ErrorKind::kInvalidData, "the input stream failed"));
      if (!*batch) return update->Finish();
      ARROW_RETURN_NOT_OK(update->Write({*batch}));
    }
  });
}

}  // namespace headrace
