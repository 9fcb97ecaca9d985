#include "operations/edit/shard_updater.h"

#include <algorithm>
#include <map>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/array_values.h"
#include "columns/conform_array.h"
#include "read/projection.h"
#include "read/table_reader.h"
#include "types/fields.h"
#include "types/system_fields.h"

namespace headrace {
namespace {

// Groups are dealt out in the order of their ids, so an append between the starts of two workers
// moves none to another shard.
Splits SplitsOfShard(const Splits& all, int32_t shard, int32_t shard_count) {
  std::map<std::optional<int64_t>, std::pair<const BucketFiles*, const FileGroup*>> groups;
  for (const auto& split : all) {
    for (const FileGroup& group : split->groups) groups[group.first_row_id] = {split.get(), &group};
  }
  Splits own;
  for (int64_t rank = 0; const auto& [first_id, place] : groups) {
    if (rank++ % shard_count != shard) continue;
    const BucketFiles& split = *place.first;
    own.push_back(std::make_shared<BucketFiles>(BucketFiles{split.table_path,
                                                            false,
                                                            split.partition,
                                                            split.bucket,
                                                            {*place.second},
                                                            split.partition_row}));
  }
  return own;
}

Status CheckIdsAreNext(const ArrayPtr& given, const arrow::Array& next) {
  const DataField& field = RowIdField();
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr ids,
                        Blame(ConformArray(given, field.type, next.type(), Origin::kUser),
                              ErrorKind::kInvalidData, "column " + Quote(field.name)));
  if (ids->Equals(next)) return Status::OK();
  int64_t row = 0;
  while (ids->RangeEquals(row, row + 1, row, next)) ++row;
  return Error(ErrorKind::kInvalidData,
               "the next values have the row id {}, but the shard's next row has {}; give them "
               "in the order of its reader",
               ValueAt(*ids->data(), row, field.type).ToString(),
               ValueAt(*next.data(), row, field.type).ToString());
}

Status ShardIsClosed() {
  return Error(ErrorKind::kInvalidState,
               "the shard's update has prepared its commit, or has failed");
}

}  // namespace

Result<std::unique_ptr<ShardUpdater>> ShardUpdater::Open(
    const TablePtr& table, int32_t shard, int32_t shard_count,
    std::optional<std::vector<std::string>> columns, const WriteRequest& request) {
  if (shard < 0 || shard >= shard_count)
    return Error(ErrorKind::kInvalidArgument, "there is no shard {} among {}", shard, shard_count);
  auto updater = std::make_unique<ShardUpdater>();
  ARROW_ASSIGN_OR_RAISE(updater->view_, TableView::Of(table->ShowingLatestRows(), {}));
  ARROW_ASSIGN_OR_RAISE(std::optional<SnapshotFile> pinned, PinnedSnapshot(*table));
  if (pinned) updater->view_.snapshot = std::move(pinned);
  ARROW_ASSIGN_OR_RAISE(updater->update_, RowIdUpdate::Open(table, std::move(columns), request));
  updater->update_->SetBase(SnapshotRef::Of(updater->view_.snapshot));
  ARROW_ASSIGN_OR_RAISE(const Splits all, PlanSplits(updater->view_, std::nullopt));
  updater->splits_ = SplitsOfShard(all, shard, shard_count);
  ARROW_ASSIGN_OR_RAISE(updater->ids_, updater->Read(std::vector{RowIdField().name}));
  return updater;
}

Result<std::shared_ptr<arrow::RecordBatchReader>> ShardUpdater::Read(
    const std::optional<std::vector<std::string>>& columns) const {
  ARROW_ASSIGN_OR_RAISE(
      Projection projection,
      Projection::Bind(columns.value_or(NamesOf(view_.table->schema.fields)), view_.fields));
  return ReadSplits(view_, splits_, {std::move(projection), std::nullopt, std::nullopt});
}

Result<bool> ShardUpdater::HasNextId() {
  if (!next_ids_ || next_ids_->num_rows() == 0) ARROW_RETURN_NOT_OK(ids_->ReadNext(&next_ids_));
  return next_ids_ != nullptr;
}

Status ShardUpdater::WriteWithIds(BatchPtr values) {
  const int id_column = values->schema()->GetFieldIndex(RowIdField().name);
  while (values->num_rows() > 0) {
    ARROW_ASSIGN_OR_RAISE(const bool has_next, HasNextId());
    if (!has_next)
      return Error(ErrorKind::kInvalidData, "there are more values than the shard has rows");
    const int64_t count = std::min(values->num_rows(), next_ids_->num_rows());
    const ArrayPtr ids = next_ids_->column(0)->Slice(0, count);
    BatchPtr rows = values->Slice(0, count);
    if (id_column >= 0) {
      ARROW_RETURN_NOT_OK(CheckIdsAreNext(rows->column(id_column), *ids));
    } else {
      ARROW_ASSIGN_OR_RAISE(rows, rows->AddColumn(0, RowIdField().name, ids));
    }
    ARROW_RETURN_NOT_OK(update_->Write({rows}));
    values = values->Slice(count);
    next_ids_ = next_ids_->Slice(count);
  }
  return Status::OK();
}

Status ShardUpdater::Write(const arrow::RecordBatchVector& values) {
  if (!update_) return ShardIsClosed();
  Status status;
  for (const BatchPtr& batch : values) {
    if (status.ok()) status = CatchExceptions([&] { return WriteWithIds(batch); });
  }
  if (!status.ok()) update_.reset();
  return status;
}

Result<NewChanges> ShardUpdater::Finish() {
  if (!update_) return ShardIsClosed();
  ARROW_ASSIGN_OR_RAISE(const bool has_next, HasNextId());
  if (has_next)
    return Error(ErrorKind::kInvalidState, "some rows of the shard have got no values yet");
  const std::unique_ptr<RowIdUpdate> update = std::move(update_);
  ARROW_ASSIGN_OR_RAISE(PreparedEdit prepared, CatchExceptions([&] { return update->Finish(); }));
  return std::move(prepared.changes);
}

}  // namespace headrace
