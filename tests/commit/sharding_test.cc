// Several writers, as if in processes of their own, and one committer.
#include <cmath>
#include <random>

#include <arrow/api.h>

#include "support/commits.h"

namespace headrace::testing {
namespace {

// The messages after a journey through bytes.
Messages Sent(const Table& table, const Messages& messages) {
  Messages received;
  for (const CommitMessage& message : messages)
    received.push_back(Ok(CommitMessage::Deserialize(table, message.Serialize())));
  return received;
}

Messages Joined(Messages first, const Messages& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Messages PrepareInShards(const Table& table, const BatchPtr& rows, int32_t max_count) {
  const BatchWriteBuilder builder = table.NewBatchWriteBuilder();
  const Sharding sharding = Ok(builder.PlanShards(max_count));
  const auto shards = Ok(Ok(builder.NewShardFinder(sharding)).ShardsOf({rows}));
  Messages messages;
  for (int32_t shard = 0; shard < sharding.count; ++shard) {
    BatchTableWrite writer = Ok(builder.NewShardWrite(sharding, shard));
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      if (shards->Value(row) == shard) Ok(writer.Write(*rows->Slice(row, 1)));
    }
    messages = Joined(std::move(messages), Sent(table, Ok(writer.PrepareCommit())));
  }
  return messages;
}

class ShardingTest : public CommitTest {
 protected:
  Table CreateKeyed(Options options) {
    return Create({NumberedFields(), {"part"}, {"part", "id"}, std::move(options)});
  }
};

TEST_F(ShardingTest, AKeyWithTwoFormsHasOneShard) {
  const Table table = Create({{{"x", Type("DOUBLE")}, {"code", Type("CHAR(3)")}},
                              {},
                              {"x", "code"},
                              {{"bucket", "16"}, {"headrace.char-padding", "true"}}});
  const std::vector<List> rows = {{std::nan(""), std::string("a  ")},
                                  {-std::nan(""), std::string("a  ")},
                                  {std::nan("7"), std::string("a")}};
  const Messages messages = PrepareInShards(table, BatchOf(table.schema().fields, rows), 16);
  Ok(Ok(table.NewBatchWriteBuilder().NewCommit()).Commit(messages));
  EXPECT_EQ(ReadAll(table)->num_rows(), 1);
}

// Readers never merge across buckets, so a key that strays shows twice.
TEST_F(ShardingTest, AKeyKeepsItsBucketHoweverManyShardsWrite) {
  const std::vector<Options> layouts = {
      {{"bucket", "5"}},
      {{"bucket", "-2"}, {"postpone.batch-write-fixed-bucket", "false"}},
      {{"dynamic-bucket.target-row-num", "7"}},
      {{"dynamic-bucket.target-row-num", "7"}, {"dynamic-bucket.initial-buckets", "2"}},
      {{"dynamic-bucket.target-row-num", "3"}, {"dynamic-bucket.max-buckets", "4"}}};
  uint32_t seed = 0;
  for (const Options& options : layouts) {
    std::mt19937 random(++seed);
    const Table table = CreateKeyed(options);
    const bool is_visible = !options.contains("postpone.batch-write-fixed-bucket");
    for (int64_t count = 20; count <= 120; count += 20) {
      const BatchPtr rows = NumberedRows(0, count, 2);
      Ok(NewCommit(table).Commit(
          PrepareInShards(table, rows, static_cast<int32_t>(1 + (random() % 7)))));
      if (count % 40 == 0) Commit(table, {rows});
      ASSERT_EQ(Sorted(ReadIds(table)), Range(0, is_visible ? count : 0));
    }
    EXPECT_THAT(Ok(table.Verify()).problems, ::testing::IsEmpty());
  }
}

TEST_F(ShardingTest, NoBucketIsBeyondTheMost) {
  const Table table =
      CreateKeyed({{"dynamic-bucket.target-row-num", "2"}, {"dynamic-bucket.max-buckets", "5"}});
  for (const int32_t shard_count : {3, 8}) {
    std::multiset<int32_t> buckets;
    for (const CommitMessage& message : PrepareInShards(table, NumberedRows(0, 100), shard_count))
      buckets.insert(message.bucket());
    EXPECT_THAT(buckets, ::testing::ElementsAre(0, 1, 2, 3, 4));
  }
}

TEST_F(ShardingTest, TwoWorkersCannotBothWriteAKey) {
  for (const char* bucket : {"4", "-1"}) {
    const Table table = CreateKeyed({{"bucket", bucket}});
    const BatchPtr key = NumberedRows(1, 1);
    const Messages both =
        Joined(Sent(table, Prepare(table, key)), Sent(table, Prepare(table, key)));
    EXPECT_TRUE(Fails(NewCommit(table).Commit(both), ErrorKind::kCommitConflict, "one writer"));

    const Messages twice = Joined(PrepareInShards(table, key, 2), PrepareInShards(table, key, 2));
    EXPECT_TRUE(Fails(NewCommit(table).Commit(twice), ErrorKind::kCommitConflict, "one writer"));

    const BatchWriteBuilder builder = table.NewBatchWriteBuilder();
    const Sharding sharding = Ok(builder.PlanShards(2));
    const int32_t owner = Ok(Ok(builder.NewShardFinder(sharding)).ShardsOf({key}))->Value(0);
    EXPECT_TRUE(Fails(Ok(builder.NewShardWrite(sharding, 1 - owner)).Write(*key),
                      ErrorKind::kInvalidData, "row 0 is for shard"));
    EXPECT_EQ(Ok(table.LatestSnapshot()), std::nullopt);
  }
}

TEST_F(ShardingTest, ShardsAreRebasedOntoACommitAfterThePlan) {
  for (const char* bucket : {"4", "-1"}) {
    const Table table = CreateKeyed({{"bucket", bucket}});
    const Messages planned = PrepareInShards(table, NumberedRows(0, 50), 3);
    Commit(table, {NumberedRows(40, 20)});
    Ok(NewCommit(table).Commit(planned));
    EXPECT_EQ(Sorted(ReadIds(table)), Range(0, 60));
    EXPECT_THAT(Ok(table.Verify()).problems, ::testing::IsEmpty());
  }
}

TEST_F(ShardingTest, AMessageIsForOneTable) {
  const Table table = CreateKeyed({});
  const std::string bytes = Prepare(table, NumberedRows(0, 3))[0].Serialize();
  EXPECT_TRUE(Fails(CommitMessage::Deserialize(CreateKeyed({}), bytes), ErrorKind::kInvalidArgument,
                    "is for " + table.path()));
  for (size_t size = 0; size < bytes.size(); ++size)
    ASSERT_FALSE(CommitMessage::Deserialize(table, bytes.substr(0, size)).ok()) << size;
}

// A copy of a message cannot know what became of another copy.
TEST_F(ShardingTest, ACopyOfACommittedMessageNeitherAddsNorDeletesItsRows) {
  const Table table = Create({NumberedFields()});
  const Messages original = Prepare(table, NumberedRows(0, 3));
  const Messages copy = Sent(table, original);
  EXPECT_FALSE(NewCommit(table).Commit(Joined(original, copy)).ok());
  Ok(NewCommit(table).Commit(original));
  EXPECT_FALSE(NewCommit(table).Commit(copy).ok());
  std::ignore = NewCommit(table).Abort(copy);
  EXPECT_EQ(ReadIds(table), Range(0, 3));
}

TEST_F(ShardingTest, AStreamContinuesFromMessagesThatAreCommittedElsewhere) {
  for (const char* bucket : {"1", "-1"}) {
    const Table table = CreateKeyed({{"bucket", bucket}});
    const StreamWriteBuilder builder = Ok(table.NewStreamWriteBuilder());
    StreamTableWrite writer = Ok(builder.NewWrite());
    const auto prepare_from = [&](int64_t first) {
      Ok(writer.Write(*NumberedRows(first, 4)));
      return Ok(writer.PrepareCommit());
    };
    StreamTableCommit commit = Ok(builder.NewCommit());
    {
      const std::vector<Messages> kept = {prepare_from(0), prepare_from(1), prepare_from(2)};
      Ok(commit.Commit(Sent(table, kept[0]), 1));
      Ok(commit.Commit(Sent(table, Joined(kept[1], kept[2])), 2));
    }
    EXPECT_EQ(Sorted(ReadIds(table)), Range(0, 6));

    const Messages forgotten = Sent(table, prepare_from(3));
    const Messages next = Sent(table, prepare_from(4));
    Ok(commit.Commit(forgotten, 3));
    Ok(commit.Commit(next, 4));
    EXPECT_EQ(Sorted(ReadIds(table)), Range(0, 8));
  }
}

TEST_F(ShardingTest, JavasBytesHideNoKeyInTwoBuckets) {
  const Table table = CreateKeyed({});
  const auto as_foreign = [&](const Messages& messages) {
    Messages foreign;
    for (const CommitMessage& message : messages)
      foreign.push_back(Ok(CommitMessage::FromJavaBytes(table, 14, Ok(message.ToJavaBytes(14)))));
    return foreign;
  };
  const Messages shards = as_foreign(PrepareInShards(table, NumberedRows(0, 50), 2));
  const Messages plain = as_foreign(Prepare(table, NumberedRows(0, 50)));
  const CommitMessage& second_bucket = shards[shards[0].bucket() == 1 ? 0 : 1];
  EXPECT_TRUE(Fails(NewCommit(table).Commit({plain[0], second_bucket}), ErrorKind::kCommitConflict,
                    "in another bucket"));
  Ok(NewCommit(table).Commit(shards));
  EXPECT_EQ(Sorted(ReadIds(table)), Range(0, 50));
}

}  // namespace
}  // namespace headrace::testing
