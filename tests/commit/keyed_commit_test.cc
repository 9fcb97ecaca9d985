#include "support/commits.h"

namespace headrace::testing {
namespace {

class KeyedCommitTest : public CommitTest {
 protected:
  Table CreateKeyed(Options options) {
    return Create({NumberedFields(), {}, {"id"}, std::move(options)});
  }
};

TEST_F(KeyedCommitTest, TwoWritersOfABucketCommitOneAfterTheOther) {
  for (const char* bucket : {"1", "-1"}) {
    const Table table = CreateKeyed({{"bucket", bucket}});
    const Messages first = Prepare(table, NumberedRows(0, 3));
    const Messages second = Prepare(table, NumberedRows(2, 3));
    Messages both = first;
    both.insert(both.end(), second.begin(), second.end());
    EXPECT_TRUE(Fails(NewCommit(table).Commit(both), ErrorKind::kCommitConflict, "one writer"));

    Ok(NewCommit(table).Commit(first));
    const Table impatient = Ok(table.Copy({{"commit.max-retries", "0"}}));
    EXPECT_TRUE(
        Fails(NewCommit(impatient).Commit(second), ErrorKind::kCommitConflict, "snapshot 1"));
    EXPECT_EQ(ReadIds(table), Range(0, 3));
    Ok(NewCommit(table).Commit(second));
    EXPECT_EQ(Sorted(ReadIds(table)), Range(0, 5));
  }
}

TEST_F(KeyedCommitTest, WritersOfOtherPartitionsDoNotMeet) {
  const Table table = Create({NumberedFields(), {"part"}, {"part", "id"}});
  LoseNextRaceTo(table, NumberedRows(0, 1, 2));
  Commit(table, {NumberedRows(1, 1, 2)});
  Commit(table, {NumberedRows(0, 2, 2)});
  EXPECT_EQ(Sorted(ReadIds(table)), Range(0, 2));
}

TEST_F(KeyedCommitTest, AWriterAndACompactionDoNotMeet) {
  const Table table = CreateKeyed({{"bucket", "1"}, {"write-only", "true"}});
  Commit(table, {NumberedRows(0, 3)});
  Commit(table, {NumberedRows(1, 3)});
  const Messages prepared = Prepare(table, NumberedRows(2, 3));
  Ok(table.Compact());
  Ok(NewCommit(table).Commit(prepared));

  LoseNextRaceTo(table, NumberedRows(3, 3));
  EXPECT_EQ(Ok(table.Compact()).snapshot_id, 6);
  EXPECT_EQ(ReadIds(table), Range(0, 6));
}

TEST_F(KeyedCommitTest, ACompactionThatIsOvertakenStartsAgain) {
  const Table table = Create({NumberedFields()});
  Commit(table, {NumberedRows(0, 3)});
  Commit(table, {NumberedRows(3, 3)});
  storage().AroundNextPublish([&](const auto& publish) {
    Ok(Ok(Table::Open(table.path())).Compact());
    return publish();
  });
  EXPECT_EQ(Ok(table.Compact()).snapshot_id, std::nullopt);
  EXPECT_EQ(ReadIds(table), Range(0, 6));
  EXPECT_EQ(FilesUnder(table.path() + "/bucket-0").size(), 3);
}

TEST_F(KeyedCommitTest, APartitionNeverHasTwoBucketCounts) {
  const Table old = Create({NumberedFields(), {"part"}, {"part", "id"}, {{"bucket", "2"}}});
  Commit(old, {NumberedRows(0, 8)});
  const Messages late = Prepare(old, NumberedRows(20, 1));
  const Table table = Ok(old.Alter({SetOption{"bucket", "4"}}));

  const Result<CommitSummary> refused = TryCommit(table, NumberedRows(8, 1));
  EXPECT_THAT(refused.status().message(), ::testing::ContainsRegex(" 2 .*4"));
  Commit(table, {NumberedRows(1, 1, 2)});

  Transaction rescale = Ok(Transaction::Begin(table.NewBatchWriteBuilder().Overwrite()));
  Ok(rescale.writer().Write(*NumberedRows(2, 8)));
  Ok(rescale.Commit());
  EXPECT_TRUE(Fails(NewCommit(old).Commit(late), ErrorKind::kCommitConflict, "4 buckets"));
  EXPECT_EQ(Sorted(ReadIds(table)), Range(1, 9));
}

TEST_F(KeyedCommitTest, WhicheverCallFailsAnUpsertIsWholeOrLeavesNothing) {
  int failed_commits = 0;
  std::string warnings;
  for (int calls_left = -1, failing_call = 0; calls_left < 0; ++failing_call) {
    const Table table =
        CreateKeyed({{"changelog-producer", "input"}, {"num-sorted-run.compaction-trigger", "1"}});
    Commit(table, {NumberedRows(0, 4)});
    const std::set<std::string> before = FilesUnder(table.path());
    calls_left = failing_call;
    storage().Watch([&](std::string_view, const std::string& path) {
      return calls_left-- == 0 ? WatchedStorage::Fault(path) : Status::OK();
    });
    ::testing::internal::CaptureStderr();
    const Result<CommitSummary> outcome = TryCommit(table, NumberedRows(2, 6));
    warnings += ::testing::internal::GetCapturedStderr();
    storage().Watch(nullptr);

    SCOPED_TRACE(outcome.status().ToString());
    ASSERT_EQ(ReadIds(table), Range(0, outcome.ok() ? 8 : 4));
    if (!outcome.ok()) {
      ++failed_commits;
      ASSERT_EQ(FilesUnder(table.path()), before);
    }
  }
  EXPECT_GT(failed_commits, 30);
  EXPECT_THAT(warnings, ::testing::HasSubstr("committed the rows, but could not compact"));
}

TEST_F(KeyedCommitTest, EachFlushOfTheBufferIsARunOfItsOwn) {
  const Table table =
      CreateKeyed({{"bucket", "1"}, {"write-only", "true"}, {"write-buffer-size", "256 kb"}});
  const BatchPtr rows = NumberedRows(0, 20'000);
  EXPECT_GT(Commit(table, {rows, rows}).file_count, 4);
  EXPECT_EQ(ReadIds(table), Range(0, 20'000));
}

}  // namespace
}  // namespace headrace::testing
