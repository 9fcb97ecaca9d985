// Replays of a stream's commits, once no snapshot is left that tells of them.

#include <filesystem>
#include <fstream>
#include <random>

#include "base/json.h"
#include "support/commits.h"

namespace headrace::testing {
namespace {

// Commits one row, whose id is the identifier, as a job that has just started.
Result<std::optional<int64_t>> CommitAsJob(const Table& table, int64_t identifier) {
  StreamWriteBuilder builder = Ok(table.NewStreamWriteBuilder());
  StreamTableWrite writer = Ok(builder.WithCommitUser("job").NewWrite());
  Ok(writer.Write(*NumberedRows(identifier, 1)));
  return Ok(builder.NewCommit()).Commit(Ok(writer.PrepareCommit()), identifier);
}

// Commits one row as another engine would, which hands no identifier on.
void CommitAsOtherEngine(const Table& table, int64_t id) {
  Commit(table, {NumberedRows(id, 1)});
  const std::string path =
      Format("{}/snapshot/snapshot-{}", table.path(), Ok(table.LatestSnapshot()).value().id);
  Json snapshot = Json::parse(std::ifstream(path));
  snapshot.erase("properties");
  std::ofstream(path) << snapshot;
}

Result<std::optional<int64_t>> CommitNothingAsJob(const Table& table, int64_t identifier) {
  StreamWriteBuilder builder = Ok(table.NewStreamWriteBuilder());
  return Ok(builder.WithCommitUser("job").NewCommit()).Commit({}, identifier);
}

void ExpireAllButLatest(const Table& table) { Ok(table.ExpireSnapshots({.retain_max = 1})); }

// Another copy of the job commits nothing as 1 and a row as 2, and expires the former's snapshot.
void OvertakeAndExpire(const std::string& path) {
  const Table rival = Ok(Table::Open(path));
  Ok(CommitNothingAsJob(rival, 1));
  Ok(CommitAsJob(rival, 2));
  ExpireAllButLatest(rival);
}

void RollBackOneSnapshot(const Table& table, int64_t latest_id) {
  std::ofstream(table.path() + "/snapshot/LATEST") << latest_id - 1;
  std::filesystem::remove(Format("{}/snapshot/snapshot-{}", table.path(), latest_id));
}

size_t NoteCountOf(const Table& table) { return FilesUnder(table.path() + "/headrace").size(); }

class StreamReplayTest : public CommitTest {
 protected:
  // Runs `meanwhile` just before the first such call of our storage whose path has that ending.
  void StallAt(const std::string& stalled_call, const std::string& path_ending,
               const std::function<void()>& meanwhile) {
    storage().Watch(
        [=, has_stalled = false](std::string_view call, const std::string& path) mutable {
          const bool is_hit = call == stalled_call && path.ends_with(path_ending);
          if (is_hit && !std::exchange(has_stalled, true)) meanwhile();
          return Status::OK();
        });
  }

  // While `commit` stalls, a rival takes its snapshot id and the next, and expires the first. Then
  // `commit` publishes its snapshot, and loses the storage before it can take that back.
  void PublishBehindTheHistory(const Table& table, const std::function<Status()>& commit,
                               const std::function<void(const Table&)>& commit_twice) {
    storage().AroundNextPublish([&](const auto& publish) {
      const Table rival = Ok(Table::Open(table.path()));
      commit_twice(rival);
      ExpireAllButLatest(rival);
      storage().Watch([](auto /*call*/, const auto& path) { return WatchedStorage::Fault(path); });
      return publish();
    });
    EXPECT_EQ(KindOf(commit()), ErrorKind::kCommitUnknown);
    storage().Watch(nullptr);
  }

  // Our next snapshot is not published, and the job never learns that.
  void LoseNextPublish() {
    storage().AroundNextPublish([](const auto& /*publish*/) {
      return PublishResult{PublishOutcome::kUnknown, WatchedStorage::Fault("the snapshot")};
    });
  }

  void LoseAttemptAt(const Table& table, int64_t identifier) {
    LoseNextPublish();
    EXPECT_EQ(KindOf(CommitAsJob(table, identifier).status()), ErrorKind::kCommitUnknown);
  }
};

TEST_F(StreamReplayTest, AStalledCopyOfAJobDoesNotHideTheCommitsOfTheOther) {
  const Table table = Create({NumberedFields()});
  Ok(CommitAsJob(table, 0));
  // A commit's first call of that kind writes its note.
  StallAt("replace", "", [&] {
    for (const int64_t identifier : {1, 2})
      Ok(CommitAsJob(Ok(Table::Open(table.path())), identifier));
  });
  EXPECT_EQ(Ok(CommitAsJob(table, 1)), std::nullopt);
  CommitAsOtherEngine(table, 3);
  ExpireAllButLatest(table);

  for (const int64_t identifier : {1, 2})
    EXPECT_EQ(Ok(CommitAsJob(table, identifier)), std::nullopt);
  EXPECT_EQ(ReadIds(table), Range(0, 4));
}

TEST_F(StreamReplayTest, AStalledCopyWhoseSnapshotIdHasExpiredTakesItsSnapshotBack) {
  const Table table = Create({NumberedFields()});
  Ok(CommitAsJob(table, 0));
  StallAt("publish", "/snapshot-2", [&] { OvertakeAndExpire(table.path()); });
  EXPECT_EQ(Ok(CommitNothingAsJob(table, 1)), std::nullopt);
  EXPECT_FALSE(std::filesystem::exists(table.path() + "/snapshot/snapshot-2"));
  CommitAsOtherEngine(table, 1);
  ExpireAllButLatest(table);

  EXPECT_EQ(Ok(CommitAsJob(table, 2)), std::nullopt);
  EXPECT_EQ(Sorted(ReadIds(table)), Range(0, 3));
}

TEST_F(StreamReplayTest, AStalledCopyThatSeesNoSignOfTheExpiryKeepsTheNoteOfTheOther) {
  const Table table = Create({NumberedFields()});
  Ok(CommitAsJob(table, 0));
  StallAt("publish", "/snapshot-2", [&] {
    OvertakeAndExpire(table.path());
    // Without the hint, nothing tells our snapshot from the one that snapshot 3 was built on.
    std::filesystem::remove(table.path() + "/snapshot/EARLIEST");
  });
  EXPECT_EQ(Ok(CommitNothingAsJob(table, 1)), 2);
  CommitAsOtherEngine(table, 1);
  ExpireAllButLatest(table);

  EXPECT_EQ(Ok(CommitAsJob(table, 2)), std::nullopt);
  EXPECT_EQ(Sorted(ReadIds(table)), Range(0, 3));
}

TEST_F(StreamReplayTest, ASnapshotBehindTheHistoryIsNotTakenForACommit) {
  const Table table = Create({NumberedFields()});
  Commit(table, {NumberedRows(0, 1)});
  PublishBehindTheHistory(
      table, [&] { return CommitAsJob(table, 3).status(); },
      [](const Table& rival) {
        for (const int64_t id : {1, 2}) Commit(rival, {NumberedRows(id, 1)});
      });

  EXPECT_EQ(Ok(CommitAsJob(table, 3)), 4);
  EXPECT_EQ(ReadIds(table), Range(0, 4));
}

TEST_F(StreamReplayTest, ASnapshotBehindThoseOfAnotherEngineLeavesItsCommitInDoubt) {
  const Table table = Create({NumberedFields()});
  Ok(CommitAsJob(table, 0));
  PublishBehindTheHistory(
      table, [&] { return CommitAsJob(table, 3).status(); },
      [](const Table& rival) {
        for (const int64_t id : {1, 2}) CommitAsOtherEngine(rival, id);
      });

  EXPECT_EQ(KindOf(CommitAsJob(table, 3).status()), ErrorKind::kCommitUnknown);
  EXPECT_EQ(ReadIds(table), Range(0, 3));
}

TEST_F(StreamReplayTest, ASnapshotBehindTheHistoryHidesNoCommit) {
  const Table table = Create({NumberedFields()});
  Commit(table, {NumberedRows(0, 1)});
  PublishBehindTheHistory(
      table, [&] { return TryCommit(table, NumberedRows(9, 1)).status(); },
      [](const Table& rival) {
        Ok(CommitAsJob(rival, 1));
        CommitAsOtherEngine(rival, 2);
      });

  EXPECT_EQ(Ok(CommitAsJob(table, 1)), std::nullopt);
  EXPECT_EQ(ReadIds(table), Range(0, 3));
}

TEST_F(StreamReplayTest, AnAttemptThatIsKnownToBeLostVouchesForNoIdentifier) {
  const Table table = Create({NumberedFields()});
  Ok(CommitAsJob(table, 0));
  LoseAttemptAt(table, 9);
  CommitAsOtherEngine(table, 1);
  ExpireAllButLatest(table);

  EXPECT_EQ(Ok(CommitAsJob(table, 0)), std::nullopt);
  EXPECT_EQ(Ok(CommitAsJob(table, 2)), 3);
  EXPECT_EQ(ReadIds(table), Range(0, 3));
}

TEST_F(StreamReplayTest, AnAttemptThatMayHaveLandedIsInDoubtButTheCommitBeforeItIsNot) {
  const Table table = Create({NumberedFields()});
  Ok(CommitAsJob(table, 0));
  LoseAttemptAt(table, 9);
  for (const int64_t id : {1, 2}) CommitAsOtherEngine(table, id);
  ExpireAllButLatest(table);

  EXPECT_EQ(Ok(CommitAsJob(table, 0)), std::nullopt);
  EXPECT_EQ(KindOf(CommitAsJob(table, 9).status()), ErrorKind::kCommitUnknown);
  EXPECT_EQ(ReadIds(table), Range(0, 3));
}

TEST_F(StreamReplayTest, ACommitLeavesOneNoteWhateverCameBeforeIt) {
  const Table table = Create({NumberedFields()});
  Ok(CommitAsJob(table, 0));
  LoseAttemptAt(table, 1);
  EXPECT_EQ(NoteCountOf(table), 2);
  LoseNextRaceTo(table, NumberedRows(1, 1));
  EXPECT_EQ(Ok(CommitAsJob(table, 2)), 3);
  EXPECT_EQ(NoteCountOf(table), 1);
}

TEST_F(StreamReplayTest, NoSnapshotIsPublishedWithoutItsNote) {
  const Table table = Create({NumberedFields()});
  Ok(CommitAsJob(table, 0));
  storage().Watch([](std::string_view call, const std::string& path) {
    const bool is_hit = call == "sync directory" && path.find("/headrace/") != std::string::npos;
    return is_hit ? WatchedStorage::Fault(path) : Status::OK();
  });
  EXPECT_EQ(KindOf(CommitAsJob(table, 1).status()), ErrorKind::kStorage);
  EXPECT_EQ(ReadIds(table), Range(0, 1));
  EXPECT_EQ(NoteCountOf(table), 1);
}

// A job may be told that its commit is in doubt, but it is never told anything false.
TEST_F(StreamReplayTest, NoHistoryMakesACommitCountTwiceOrNotAtAll) {
  constexpr int64_t kOtherId = -1;
  int replay_count = 0;
  for (int seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Table table = Create({NumberedFields()});
    Commit(table, {NumberedRows(kOtherId, 1)});
    std::vector<int64_t> ids = {kOtherId};  // Snapshot n added the nth of them.
    size_t earliest_snapshot_id = 1;

    for (int step = 0; step < 30; ++step) {
      const int64_t last = std::ranges::max(ids);
      const int64_t identifier = std::max<int64_t>(0, last - 1 + static_cast<int>(random() % 5));
      switch (random() % 8) {
        case 0:
          Commit(table, {NumberedRows(ids.emplace_back(kOtherId), 1)});
          break;
        case 1:
        case 2:
          CommitAsOtherEngine(table, ids.emplace_back(kOtherId));
          break;
        case 3:
          ExpireAllButLatest(table);
          earliest_snapshot_id = ids.size();
          break;
        case 4:
          if (ids.size() == earliest_snapshot_id) break;
          RollBackOneSnapshot(table, std::ssize(ids));
          ids.pop_back();
          break;
        case 5:
          LoseNextPublish();
          [[fallthrough]];
        default:
          const Result<std::optional<int64_t>> snapshot_id = CommitAsJob(table, identifier);
          storage().AroundNextPublish(nullptr);
          if (!snapshot_id.ok()) {
            ASSERT_EQ(KindOf(snapshot_id.status()), ErrorKind::kCommitUnknown);
            break;
          }
          ASSERT_EQ(snapshot_id->has_value(), identifier > last);
          if (*snapshot_id) ids.push_back(identifier);
          replay_count += *snapshot_id ? 0 : 1;
      }
    }
    ASSERT_EQ(ReadIds(table), ids);
  }
  EXPECT_GT(replay_count, 20);
}

}  // namespace
}  // namespace headrace::testing
