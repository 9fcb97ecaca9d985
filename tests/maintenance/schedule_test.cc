// What a table's options make and delete as time passes.

#include <gmock/gmock.h>

#include "support/commits.h"
#include "types/wall_clock.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;

class ScheduleTest : public CommitTest {
 protected:
  ScheduleTest() { environment().clock = clock_; }

  // In March 2026, in UTC.
  void SetTime(int day, int hour, int minute = 0) {
    clock_->now_millis = WallClock{2026, 3, day, hour, minute}.ToMillis().value();
  }

  Table CreateWith(Options options, std::vector<std::string> partition_keys = {}) {
    options.emplace("headrace.time-zone", "UTC");
    return Create({NumberedFields(), std::move(partition_keys), {}, std::move(options)});
  }

  void CommitAt(const Table& table, int day, int hour, int minute = 0, int64_t id = 0) {
    SetTime(day, hour, minute);
    Commit(table, {NumberedRows(id, 1, 10)});
  }

  static std::map<std::string, int64_t> TagsOf(const Table& table) {
    std::map<std::string, int64_t> tags;
    for (const Tag& tag : Ok(table.DescribeTags())) tags[tag.name] = tag.snapshot.id;
    return tags;
  }

 private:
  struct SetClock final : Clock {
    int64_t NowMillis() override { return now_millis; }
    void SleepMillis(int64_t /*millis*/) override {}
    int64_t now_millis = 0;
  };

  std::shared_ptr<SetClock> clock_ = std::make_shared<SetClock>();
};

TEST_F(ScheduleTest, TheFirstCommitAfterADayAndItsDelayTagsThatDay) {
  const Table table = CreateWith({{"tag.automatic-creation", "process-time"},
                                  {"tag.creation-delay", "10 m"},
                                  {"sink.process-time-zone", "Asia/Tokyo"}});
  CommitAt(table, 2, 3);
  CommitAt(table, 2, 15, 9);
  CommitAt(table, 2, 15, 10);
  CommitAt(table, 2, 16);
  CommitAt(table, 6, 3);
  EXPECT_THAT(TagsOf(table),
              ElementsAre(Pair("2026-03-01", 1), Pair("2026-03-02", 3), Pair("2026-03-05", 5)));
}

TEST_F(ScheduleTest, CompletionTagsThePeriodsThatHadNoCommit) {
  const Table table = CreateWith({{"tag.automatic-creation", "process-time"},
                                  {"tag.creation-period", "hourly"},
                                  {"tag.automatic-completion", "true"}});
  for (const int hour : {1, 3, 3, 3}) CommitAt(table, 2, hour);
  EXPECT_THAT(TagsOf(table), ElementsAre(Pair("2026-03-02 00", 1), Pair("2026-03-02 01", 2),
                                         Pair("2026-03-02 02", 3)));
}

TEST_F(ScheduleTest, MaintainMakesTheTagsOfAWriteOnlyWriterAndKeepsTheNewest) {
  const Table table = CreateWith({{"tag.automatic-creation", "process-time"},
                                  {"tag.creation-period-duration", "30 m"},
                                  {"tag.num-retained-max", "2"}});
  CommitAt(table, 2, 1);
  Ok(table.CreateTag("mine"));
  for (const int hour : {2, 3}) CommitAt(Ok(table.Copy({{"write-only", "true"}})), 2, hour);

  for (const bool dry_run : {true, false}) {
    EXPECT_THAT(Ok(table.ListTags()), ElementsAre("202603020030", "mine"));
    const MaintenanceSummary summary = Ok(table.Maintain({dry_run}));
    EXPECT_THAT(summary.created_tags, ElementsAre("202603020130", "202603020230"));
    EXPECT_THAT(summary.expired_tags, ElementsAre("202603020030"));
  }
  EXPECT_THAT(Ok(table.ListTags()), ElementsAre("202603020130", "202603020230", "mine"));
}

TEST_F(ScheduleTest, TheTagOfABatchFollowsTheDaysLastCommitAndExpires) {
  const Table table =
      CreateWith({{"tag.automatic-creation", "batch"}, {"tag.default-time-retained", "1 d"}});
  CommitAt(table, 2, 9);
  CommitAt(table, 2, 12);
  CommitAt(table, 3, 11);
  EXPECT_THAT(TagsOf(table),
              ElementsAre(Pair("batch-write-2026-03-02", 2), Pair("batch-write-2026-03-03", 3)));
  EXPECT_THAT(Ok(table.Maintain()).expired_tags, IsEmpty());
  SetTime(3, 12, 1);
  const Table keeping = Ok(table.Copy({{"tag.time-expire-enabled", "false"}}));
  EXPECT_THAT(Ok(keeping.Maintain()).expired_tags, IsEmpty());
  EXPECT_THAT(Ok(table.Maintain()).expired_tags, ElementsAre("batch-write-2026-03-02"));
}

Options ExpiringByUpdates() {
  return {{"partition.expiration-time", "1 d"}, {"partition.expiration-strategy", "update-time"}};
}

TEST_F(ScheduleTest, TheFirstCommitOfEachIntervalExpiresPartitions) {
  Options options = ExpiringByUpdates();
  options["headrace.maintain-after-commit"] = "true";
  const Table table = CreateWith(options, {"part"});
  CommitAt(table, 2, 1, 20, /*id=*/1);
  CommitAt(table, 3, 1, 10, /*id=*/2);
  CommitAt(table, 3, 1, 30, /*id=*/3);
  EXPECT_EQ(Sorted(ReadIds(table)), Range(1, 3));
  CommitAt(table, 3, 2, 0, /*id=*/4);
  EXPECT_EQ(Sorted(ReadIds(table)), Range(2, 3));
}

TEST_F(ScheduleTest, APartitionThatIsWrittenToWhileItExpiresStays) {
  const Table table = CreateWith(ExpiringByUpdates(), {"part"});
  CommitAt(table, 2, 1, 0, /*id=*/1);
  CommitAt(table, 2, 1, 0, /*id=*/2);
  SetTime(5, 1);
  storage().AroundNextPublish([&](const auto& publish) {
    Commit(table, {NumberedRows(11, 1, 10)});
    return publish();
  });
  EXPECT_THAT(Ok(table.Maintain()).expired_partitions, ElementsAre("part=2"));
  EXPECT_THAT(Sorted(ReadIds(table)), ElementsAre(1, 11));
}

TEST_F(ScheduleTest, ACommitStandsIfTheUpkeepAfterItFails) {
  const Table table = CreateWith({{"tag.automatic-creation", "batch"}});
  storage().Watch([](std::string_view, const std::string& path) {
    return path.ends_with("/tag") ? WatchedStorage::Fault(path) : Status::OK();
  });
  CommitAt(table, 2, 1);
  storage().Watch(nullptr);
  EXPECT_EQ(ReadIds(table), Range(0, 1));
  EXPECT_THAT(Ok(table.ListTags()), IsEmpty());
}

}  // namespace
}  // namespace headrace::testing
