// The public BatchTableUpdate and ShardUpdate.
#include <utility>

#include "base/error.h"
#include "headrace/write.h"
#include "operations/edit/edit.h"
#include "operations/edit/row_id_update.h"
#include "operations/edit/shard_updater.h"

namespace headrace {

BatchTableUpdate::BatchTableUpdate(BatchWriteBuilder builder) : builder_(std::move(builder)) {}

BatchTableUpdate& BatchTableUpdate::WithUpdateType(std::vector<std::string> columns) {
  columns_ = std::move(columns);
  return *this;
}

Result<std::vector<CommitMessage>> BatchTableUpdate::Prepare(const RowEdit& edit) const {
  ARROW_ASSIGN_OR_RAISE(WriteRequest request, builder_.MakeRequest());
  request.postponement = builder_.postponement_.value_or(Postponement::kAsConfigured);
  ARROW_ASSIGN_OR_RAISE(PreparedEdit prepared, PrepareEdit(*builder_.table_, edit, request));
  return CommitMessage::Of(std::move(prepared.changes));
}

Result<std::vector<CommitMessage>> BatchTableUpdate::UpdateByRowId(
    const arrow::RecordBatchVector& batches) const {
  ARROW_ASSIGN_OR_RAISE(const WriteRequest request, builder_.MakeRequest());
  ARROW_ASSIGN_OR_RAISE(PreparedEdit prepared,
                        headrace::UpdateByRowId(builder_.table_, batches, columns_, request));
  return CommitMessage::Of(std::move(prepared.changes));
}

Result<std::vector<CommitMessage>> BatchTableUpdate::UpdateByRowId(
    arrow::RecordBatchReader& stream) const {
  ARROW_ASSIGN_OR_RAISE(const WriteRequest request, builder_.MakeRequest());
  ARROW_ASSIGN_OR_RAISE(PreparedEdit prepared,
                        headrace::UpdateByRowId(builder_.table_, stream, columns_, request));
  return CommitMessage::Of(std::move(prepared.changes));
}

Result<ShardUpdate> BatchTableUpdate::NewShardUpdate(int32_t shard, int32_t shard_count) const {
  ARROW_ASSIGN_OR_RAISE(const WriteRequest request, builder_.MakeRequest());
  ARROW_ASSIGN_OR_RAISE(auto updater, CatchExceptions([&] {
                          return ShardUpdater::Open(builder_.table_, shard, shard_count, columns_,
                                                    request);
                        }));
  return ShardUpdate(std::move(updater));
}

Result<BatchTableUpdate> BatchWriteBuilder::NewUpdate() const {
  ARROW_RETURN_NOT_OK(table_->options.write_support);
  return BatchTableUpdate(*this);
}

ShardUpdate::ShardUpdate(std::unique_ptr<ShardUpdater> updater) : updater_(std::move(updater)) {}
ShardUpdate::ShardUpdate(ShardUpdate&&) noexcept = default;
ShardUpdate& ShardUpdate::operator=(ShardUpdate&&) noexcept = default;
ShardUpdate::~ShardUpdate() = default;

Result<std::shared_ptr<arrow::RecordBatchReader>> ShardUpdate::Read(
    const std::optional<std::vector<std::string>>& columns) const {
  return updater_->Read(columns);
}

Status ShardUpdate::Write(const arrow::RecordBatchVector& values) {
  return updater_->Write(values);
}

Result<std::vector<CommitMessage>> ShardUpdate::PrepareCommit() {
  ARROW_ASSIGN_OR_RAISE(NewChanges changes, updater_->Finish());
  return CommitMessage::Of(std::move(changes));
}

}  // namespace headrace
