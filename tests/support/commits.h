#pragma once

#include <memory>
#include <vector>

#include "support/tables.h"
#include "support/watched_storage.h"

namespace headrace::testing {

using Messages = std::vector<CommitMessage>;

class InstantClock final : public Clock {
 public:
  void SleepMillis(int64_t /*millis*/) override {}
};

class CommitTest : public TableTest {
 protected:
  CommitTest() : storage_(WatchedStorage::Install(environment())) {
    environment().clock = std::make_shared<InstantClock>();
  }

  WatchedStorage& storage() { return *storage_; }

  // Lets a rival commit `rows` just before our next snapshot is published.
  void LoseNextRaceTo(const Table& table, const BatchPtr& rows) {
    storage().AroundNextPublish([=](const auto& publish) {
      Commit(Ok(Table::Open(table.path())), {rows});
      return publish();
    });
  }

 private:
  std::shared_ptr<WatchedStorage> storage_;
};

inline Messages Prepare(const BatchWriteBuilder& builder, const BatchPtr& rows) {
  BatchTableWrite writer = Ok(builder.NewWrite());
  Ok(writer.Write(*rows));
  return Ok(writer.PrepareCommit());
}

inline Messages Prepare(const Table& table, const BatchPtr& rows) {
  return Prepare(table.NewBatchWriteBuilder(), rows);
}

inline BatchTableCommit NewCommit(const Table& table) {
  return Ok(table.NewBatchWriteBuilder().NewCommit());
}

inline Result<CommitSummary> TryCommit(const Table& table, const BatchPtr& rows) {
  ARROW_ASSIGN_OR_RAISE(Transaction transaction, Transaction::Begin(table.NewBatchWriteBuilder()));
  ARROW_RETURN_NOT_OK(transaction.writer().Write(*rows));
  return transaction.Commit();
}

}  // namespace headrace::testing
