// Writing without end: one writer and one committer for any number of snapshots.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "headrace/write.h"

namespace headrace {

struct SnapshotRef;

class StreamTableWrite : public TableWrite {
 public:
  /// Hands over the files of the rows since the last call that succeeded, and then takes more rows.
  /// Commit the messages of several calls in their order. After a failure it takes no rows until
  /// another call has done what is left.
  Result<std::vector<CommitMessage>> PrepareCommit() { return Prepare(); }

 private:
  friend class StreamWriteBuilder;
  explicit StreamTableWrite(std::unique_ptr<WriterSeries> writers);
};

class StreamTableCommit : public TableCommit {
 public:
  /// As BatchTableCommit::Commit, but any number of times, with identifiers that rise. A commit
  /// with no messages still creates a snapshot, which records the identifier.
  ///
  /// If the commit user has committed this identifier or a higher one, the call is a replay: it
  /// changes nothing and returns nothing. So after kCommitUnknown, call it again. A replay is
  /// recognised also after the snapshot of its first commit has expired.
  Result<std::optional<int64_t>> Commit(const std::vector<CommitMessage>& messages,
                                        int64_t identifier);

 private:
  friend class StreamWriteBuilder;
  explicit StreamTableCommit(std::unique_ptr<MessageCommitter> committer);
};

/// Makes writers and committers of one commit user. Its options are those of BatchWriteBuilder.
class StreamWriteBuilder {
 public:
  const std::string& commit_user() const { return commit_user_; }

  /// A job that is to recognise its replays after a restart gives the same name each time.
  StreamWriteBuilder& WithCommitUser(std::string user);

  StreamWriteBuilder& WithInterruptCheck(InterruptCheck check);
  StreamWriteBuilder& WithWriteType(std::vector<std::string> columns);
  StreamWriteBuilder& WithBlobConsumer(BlobConsumer consumer);

  Result<StreamTableWrite> NewWrite() const;
  Result<StreamTableCommit> NewCommit() const;
  Result<BatchTableUpdate> NewUpdate() const { return builder_.NewUpdate(); }

 private:
  friend class Table;
  StreamWriteBuilder(BatchWriteBuilder builder, std::string user, const SnapshotRef& unused_until);

  BatchWriteBuilder builder_;
  std::string commit_user_;
  // The commit user has no commit up to this snapshot, which was the latest when the builder made
  // the user's name up.
  std::shared_ptr<const SnapshotRef> unused_until_;
};

}  // namespace headrace
