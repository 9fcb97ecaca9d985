#include "headrace/stream.h"

#include <utility>

#include "base/error.h"
#include "headrace/table.h"
#include "operations/commit_messages.h"
#include "write/writer_series.h"

namespace headrace {

StreamTableWrite::StreamTableWrite(std::unique_ptr<WriterSeries> writers)
    : TableWrite(std::move(writers)) {}
StreamTableCommit::StreamTableCommit(std::unique_ptr<MessageCommitter> committer)
    : TableCommit(std::move(committer)) {}

Result<std::optional<int64_t>> StreamTableCommit::Commit(const std::vector<CommitMessage>& messages,
                                                         int64_t identifier) {
  if (identifier == kBatchIdentifier) {
    return Error(ErrorKind::kInvalidArgument, "the commit identifier {} is that of batch commits",
                 identifier);
  }
  return Publish(messages, identifier);
}

Result<StreamWriteBuilder> Table::NewStreamWriteBuilder() const {
  ARROW_ASSIGN_OR_RAISE(std::string user, NewCommitUser(*context_));
  ARROW_ASSIGN_OR_RAISE(const auto latest, context_->LatestSnapshot());
  return StreamWriteBuilder(NewBatchWriteBuilder(), std::move(user), SnapshotRef::Of(latest));
}

StreamWriteBuilder::StreamWriteBuilder(BatchWriteBuilder builder, std::string user,
                                       const SnapshotRef& unused_until)
    : builder_(std::move(builder)),
      commit_user_(std::move(user)),
      unused_until_(std::make_shared<SnapshotRef>(unused_until)) {}

StreamWriteBuilder& StreamWriteBuilder::WithCommitUser(std::string user) {
  commit_user_ = std::move(user);
  unused_until_ = std::make_shared<SnapshotRef>();
  return *this;
}

StreamWriteBuilder& StreamWriteBuilder::WithInterruptCheck(InterruptCheck check) {
  builder_.WithInterruptCheck(std::move(check));
  return *this;
}

StreamWriteBuilder& StreamWriteBuilder::WithWriteType(std::vector<std::string> columns) {
  builder_.WithWriteType(std::move(columns));
  return *this;
}

StreamWriteBuilder& StreamWriteBuilder::WithBlobConsumer(BlobConsumer consumer) {
  builder_.WithBlobConsumer(std::move(consumer));
  return *this;
}

Result<StreamTableWrite> StreamWriteBuilder::NewWrite() const {
  ARROW_ASSIGN_OR_RAISE(WriteRequest request, builder_.MakeRequest());
  request.is_stream = true;
  ARROW_ASSIGN_OR_RAISE(auto writers, OpenWriters(builder_.table_, std::move(request)));
  return StreamTableWrite(std::move(writers));
}

Result<StreamTableCommit> StreamWriteBuilder::NewCommit() const {
  ARROW_ASSIGN_OR_RAISE(auto committer,
                        OpenStreamCommitter(builder_.table_, commit_user_, *unused_until_,
                                            builder_.interrupt_check_));
  return StreamTableCommit(std::move(committer));
}

}  // namespace headrace
