#include "headrace/write.h"

#include <utility>

#include "api/table_access.h"
#include "operations/commit_messages.h"
#include "write/writer_series.h"

namespace headrace {
namespace {

std::vector<const arrow::RecordBatch*> PointersTo(const arrow::RecordBatchVector& batches) {
  std::vector<const arrow::RecordBatch*> pointers;
  for (const auto& batch : batches) pointers.push_back(batch.get());
  return pointers;
}

}  // namespace

TableWrite::TableWrite(std::unique_ptr<WriterSeries> writers) : writers_(std::move(writers)) {}
TableWrite::TableWrite(TableWrite&&) noexcept = default;
TableWrite& TableWrite::operator=(TableWrite&&) noexcept = default;
TableWrite::~TableWrite() = default;

BatchTableWrite::BatchTableWrite(std::unique_ptr<WriterSeries> writers)
    : TableWrite(std::move(writers)) {}

Result<TableWriter*> TableAccess::WriterOf(TableWrite& write) { return write.writers_->Current(); }

Status TableWrite::Write(const arrow::RecordBatch& batch) {
  ARROW_ASSIGN_OR_RAISE(TableWriter * writer, writers_->Current());
  return writer->Write({&batch});
}

Status TableWrite::Write(const arrow::RecordBatchVector& batches) {
  ARROW_ASSIGN_OR_RAISE(TableWriter * writer, writers_->Current());
  return writer->Write(PointersTo(batches));
}

Status TableWrite::Write(arrow::RecordBatchReader& stream) {
  ARROW_ASSIGN_OR_RAISE(TableWriter * writer, writers_->Current());
  return writer->Write(stream);
}

Status TableWrite::WriteRow(Value row, RowKind kind) {
  ARROW_ASSIGN_OR_RAISE(TableWriter * writer, writers_->Current());
  return writer->WriteRow(std::move(row), kind);
}

Status TableWrite::Delete(const arrow::RecordBatchVector& keys) {
  ARROW_ASSIGN_OR_RAISE(TableWriter * writer, writers_->Current());
  return writer->Write(PointersTo(keys), 0, TableWriter::Verb::kDelete);
}

Status TableWrite::Delete(arrow::RecordBatchReader& keys) {
  ARROW_ASSIGN_OR_RAISE(TableWriter * writer, writers_->Current());
  return writer->Write(keys, TableWriter::Verb::kDelete);
}

void TableWrite::Abort() { writers_->Abort(); }

Result<std::vector<CommitMessage>> TableWrite::Prepare() {
  ARROW_ASSIGN_OR_RAISE(NewChanges changes, PrepareMessages(*writers_));
  return CommitMessage::Of(std::move(changes));
}

BatchWriteBuilder::BatchWriteBuilder(TablePtr table) : table_(std::move(table)) {}

BatchWriteBuilder& BatchWriteBuilder::Overwrite(PartitionSpec partition) {
  overwrites_ = true;
  return Within(std::move(partition));
}

BatchWriteBuilder& BatchWriteBuilder::Within(PartitionSpec partition) {
  partition_ = std::move(partition);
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

BatchWriteBuilder& BatchWriteBuilder::WithPostponement(Postponement postponement) {
  postponement_ = postponement;
  return *this;
}

Result<WriteRequest> BatchWriteBuilder::MakeRequest() const {
  ARROW_ASSIGN_OR_RAISE(auto partitions, PartitionFilter::Make(*table_, {partition_}));
  return WriteRequest{.overwrites = overwrites_,
                      .partitions = std::move(partitions),
                      .interrupt_check = interrupt_check_,
                      .write_type = write_type_,
                      .consumer = consumer_,
                      .postponement = postponement_.value_or(Postponement::kAlways)};
}

Result<BatchTableWrite> BatchWriteBuilder::NewWrite() const {
  ARROW_ASSIGN_OR_RAISE(WriteRequest request, MakeRequest());
  ARROW_ASSIGN_OR_RAISE(auto writers, OpenWriters(table_, std::move(request)));
  return BatchTableWrite(std::move(writers));
}

Result<BatchTableCommit> BatchWriteBuilder::NewCommit() const {
  std::optional<PartitionFilter> overwrite;
  if (overwrites_) {
    ARROW_ASSIGN_OR_RAISE(overwrite, PartitionFilter::Make(*table_, {partition_}));
  }
  ARROW_ASSIGN_OR_RAISE(auto committer,
                        OpenBatchCommitter(table_, std::move(overwrite), interrupt_check_));
  return BatchTableCommit(std::move(committer));
}

}  // namespace headrace
