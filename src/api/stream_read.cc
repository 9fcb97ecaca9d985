#include "headrace/stream_read.h"

#include <utility>

#include <arrow/record_batch.h>

#include "api/read_point.h"
#include "api/table_access.h"
#include "base/error.h"
#include "headrace/table.h"
#include "metadata/consumers.h"
#include "operations/write_changes.h"
#include "read/follower.h"

namespace headrace {

ChangeStream::ChangeStream(std::shared_ptr<Follower> follower, ReadBuilder reader)
    : follower_(std::move(follower)), reader_(std::move(reader)) {}

Result<std::optional<Changes>> ChangeStream::Next() {
  ARROW_ASSIGN_OR_RAISE(auto planned, CatchExceptions([&] { return follower_->Peek(); }));
  if (!planned) return std::nullopt;
  Changes changes = {planned->snapshot, planned->has_all_rows, planned->has_whole_deletes};
  for (auto& files : planned->splits) changes.splits.push_back(Split(std::move(files)));
  follower_->Pass(planned->snapshot);
  return changes;
}

Result<std::shared_ptr<arrow::RecordBatchReader>> ChangeStream::Read(
    const std::vector<Split>& splits) const {
  return reader_.Read(splits);
}

Result<std::shared_ptr<arrow::RecordBatchReader>> ChangeStream::ReadAll() {
  return ReadAllChanges(follower_, reader_.Spec());
}

Status ChangeStream::Acknowledge() { return follower_->StoreProgress(); }

int64_t ChangeStream::next_snapshot_id() const { return follower_->next_snapshot_id(); }

bool ChangeStream::has_ended() const { return follower_->has_ended(); }

StreamReadBuilder Table::NewStreamReadBuilder() const {
  return StreamReadBuilder(NewReadBuilder());
}

StreamReadBuilder& StreamReadBuilder::WithProjection(std::vector<std::string> columns) {
  reader_.WithProjection(std::move(columns));
  return *this;
}

StreamReadBuilder& StreamReadBuilder::WithFilter(Predicate predicate) {
  reader_.WithFilter(std::move(predicate));
  return *this;
}

StreamReadBuilder& StreamReadBuilder::WithConsumerId(std::string id, bool ignores_progress) {
  consumer_id_ = std::move(id);
  ignores_progress_ = ignores_progress;
  return *this;
}

StreamReadBuilder& StreamReadBuilder::WithStartAfter(std::optional<ReadPoint> point) {
  start_ = Bound{std::move(point)};
  return *this;
}

StreamReadBuilder& StreamReadBuilder::WithEnd(std::optional<ReadPoint> point) {
  end_ = Bound{std::move(point)};
  return *this;
}

StreamReadBuilder& StreamReadBuilder::WithComparison() {
  compares_ = true;
  return *this;
}

Result<ChangeStream> StreamReadBuilder::Open() const {
  FollowSpec spec = {.read = reader_.Spec(),
                     .consumer_id = consumer_id_,
                     .ignores_progress = ignores_progress_,
                     .always_compares = compares_};
  if (start_) spec.after = VersionOf(start_->point);
  if (end_) spec.until = VersionOf(end_->point);
  ARROW_ASSIGN_OR_RAISE(auto follower,
                        OnOwnTable(*reader_.table_, [&] { return Follower::Open(spec); }));
  return ChangeStream(std::move(follower), NewReadBuilder());
}

ReadBuilder StreamReadBuilder::NewReadBuilder() const {
  ReadBuilder reader = reader_;
  reader.table_ = reader.table_->ShowingLatestRows();
  return reader.WithRowKinds(RowKindMode::kShow);
}

Status WriteChanges(arrow::RecordBatchReader& changes, TableWrite& writer, bool has_whole_deletes) {
  ARROW_ASSIGN_OR_RAISE(TableWriter * current, TableAccess::WriterOf(writer));
  return CatchExceptions([&] { return WriteRowsOfKinds(changes, *current, has_whole_deletes); });
}

Consumers::Consumers(const Table& table) : table_(TableAccess::ContextOf(table)) {}

Result<std::map<std::string, int64_t>> Consumers::List() const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> ids, ConsumerIds(*table_));
  std::map<std::string, int64_t> consumers;
  for (const std::string& id : ids) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> next, NextSnapshotOf(id));
    if (next) consumers[id] = *next;
  }
  return consumers;
}

Result<std::optional<int64_t>> Consumers::NextSnapshotOf(std::string_view id) const {
  ARROW_ASSIGN_OR_RAISE(const auto consumer, ReadConsumer(*table_, id));
  if (!consumer) return std::nullopt;
  return consumer->position.next_snapshot_id;
}

Status Consumers::Reset(std::string_view id, int64_t next_snapshot_id) const {
  ARROW_RETURN_NOT_OK(table_->CheckIsNotReplaced());
  return WriteConsumer(*table_, id, {.position = {next_snapshot_id}});
}

Result<bool> Consumers::Delete(std::string_view id) const {
  ARROW_RETURN_NOT_OK(table_->CheckIsNotReplaced());
  return DeleteConsumer(*table_, id);
}

Status Consumers::DeleteIdle(int64_t since_millis) const {
  ARROW_ASSIGN_OR_RAISE(const auto moves, LastMovesOfConsumers(*table_));
  for (const auto& [id, millis] : moves) {
    if (millis < since_millis) ARROW_RETURN_NOT_OK(Delete(id));
  }
  return Status::OK();
}

}  // namespace headrace
