#include "headrace/write.h"

#include <utility>

#include "base/error.h"
#include "commit/committer.h"
#include "table/compaction.h"
#include "write/table_writer.h"

namespace headrace {
namespace {

std::vector<const arrow::RecordBatch*> PointersTo(const arrow::RecordBatchVector& batches) {
  std::vector<const arrow::RecordBatch*> pointers;
  for (const auto& batch : batches) pointers.push_back(batch.get());
  return pointers;
}

}  // namespace

CommitMessage::CommitMessage(std::shared_ptr<const BucketIncrement> increment)
    : increment_(std::move(increment)) {}

const List& CommitMessage::partition() const { return increment_->partition; }
int32_t CommitMessage::bucket() const { return increment_->bucket; }
int32_t CommitMessage::total_buckets() const { return increment_->total_buckets; }
const std::vector<DataFile>& CommitMessage::new_files() const { return increment_->files; }

BatchTableWrite::BatchTableWrite(std::unique_ptr<TableWriter> writer)
    : writer_(std::move(writer)) {}
BatchTableWrite::BatchTableWrite(BatchTableWrite&&) noexcept = default;
BatchTableWrite& BatchTableWrite::operator=(BatchTableWrite&&) noexcept = default;
BatchTableWrite::~BatchTableWrite() = default;

Status BatchTableWrite::Write(const arrow::RecordBatch& batch) { return writer_->Write({&batch}); }

Status BatchTableWrite::Write(const arrow::RecordBatchVector& batches) {
  return writer_->Write(PointersTo(batches));
}

Status BatchTableWrite::Write(arrow::RecordBatchReader& stream) { return writer_->Write(stream); }
Status BatchTableWrite::WriteRow(Value row, RowKind kind) {
  return writer_->WriteRow(std::move(row), kind);
}

Status BatchTableWrite::Delete(const arrow::RecordBatchVector& keys) {
  return writer_->Write(PointersTo(keys), 0, TableWriter::Verb::kDelete);
}

Status BatchTableWrite::Delete(arrow::RecordBatchReader& keys) {
  return writer_->Write(keys, TableWriter::Verb::kDelete);
}

void BatchTableWrite::Abort() { writer_->Abort(); }

Result<std::vector<CommitMessage>> BatchTableWrite::PrepareCommit() {
  ARROW_ASSIGN_OR_RAISE(Increments increments, writer_->Prepare());
  std::vector<CommitMessage> messages;
  for (auto& increment : increments) messages.push_back(CommitMessage(std::move(increment)));
  return messages;
}

BatchTableCommit::BatchTableCommit(std::unique_ptr<Committer> committer)
    : committer_(std::move(committer)) {}
BatchTableCommit::BatchTableCommit(BatchTableCommit&&) noexcept = default;
BatchTableCommit& BatchTableCommit::operator=(BatchTableCommit&&) noexcept = default;
BatchTableCommit::~BatchTableCommit() = default;

std::vector<const BucketIncrement*> BatchTableCommit::Unwrap(
    const std::vector<CommitMessage>& messages) {
  std::vector<const BucketIncrement*> increments;
  increments.reserve(messages.size());
  for (const CommitMessage& message : messages) increments.push_back(message.increment_.get());
  return increments;
}

Result<std::optional<int64_t>> BatchTableCommit::Commit(
    const std::vector<CommitMessage>& messages) {
  const std::vector<const BucketIncrement*> increments = Unwrap(messages);
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> snapshot_id,
                        CatchExceptions([&] { return committer_->Commit(increments); }));
  if (snapshot_id)
    ARROW_RETURN_NOT_OK(CompactAfterCommit(committer_->table(), increments, *snapshot_id));
  return snapshot_id;
}

Status BatchTableCommit::Abort(const std::vector<CommitMessage>& messages) {
  return CatchExceptions([&] { return committer_->Abort(Unwrap(messages)); });
}

BatchWriteBuilder::BatchWriteBuilder(std::shared_ptr<const TableContext> table)
    : table_(std::move(table)) {}

BatchWriteBuilder& BatchWriteBuilder::Overwrite() {
  overwrite_ = true;
  return *this;
}

BatchWriteBuilder& BatchWriteBuilder::WithInterruptCheck(InterruptCheck check) {
  interrupt_check_ = std::move(check);
  return *this;
}

BatchWriteBuilder& BatchWriteBuilder::WithWriteType(std::vector<std::string> columns) {
  write_type_ = std::move(columns);
  return *this;
}

BatchWriteBuilder& BatchWriteBuilder::WithBlobConsumer(BlobConsumer consumer) {
  consumer_ = std::move(consumer);
  return *this;
}

Result<BatchTableWrite> BatchWriteBuilder::NewWrite() const {
  ARROW_ASSIGN_OR_RAISE(auto writer, TableWriter::Open(table_, {overwrite_, interrupt_check_,
                                                                write_type_, consumer_}));
  return BatchTableWrite(std::move(writer));
}

Result<BatchTableCommit> BatchWriteBuilder::NewCommit() const {
  ARROW_ASSIGN_OR_RAISE(auto committer, Committer::Open(table_, overwrite_, interrupt_check_));
  return BatchTableCommit(std::move(committer));
}

}  // namespace headrace
