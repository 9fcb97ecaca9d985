#include <filesystem>
#include <fstream>
#include <set>

#include "base/json.h"
#include "support/commits.h"
#include "support/shared_files.h"
#include "support/tables.h"
#include "support/watched_storage.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST_F(CommitTest, WhicheverCallFailsTheTableHasAllOfTheRowsOrNoneAndNoOrphan) {
  const Options options = {{"bucket", "2"}, {"bucket-key", "id"}, {"target-file-row-num", "8"}};
  int failed_commits = 0;
  for (int calls_left = -1, failing_call = 0; calls_left < 0; ++failing_call) {
    storage().Watch(nullptr);
    const Table table = Create({{NumberedFields()[0]}, {}, {}, options});
    const auto ids = [](int64_t first, int64_t count) {
      return Ok(NumberedRows(first, count)->SelectColumns({0}));
    };
    Commit(table, {ids(0, 4)});
    const std::set<std::string> before = FilesUnder(table.path());
    calls_left = failing_call;
    storage().Watch([&](std::string_view, const std::string& path) {
      return calls_left-- == 0 ? WatchedStorage::Fault(path) : Status::OK();
    });
    const Result<CommitSummary> outcome = TryCommit(table, ids(4, 20));
    storage().Watch(nullptr);

    SCOPED_TRACE(outcome.status().ToString());
    ASSERT_EQ(Sorted(ReadIds(table)), Range(0, outcome.ok() ? 24 : 4));
    if (!outcome.ok()) {
      ++failed_commits;
      ASSERT_TRUE(Fails(outcome, ErrorKind::kStorage, "injected"));
      ASSERT_EQ(FilesUnder(table.path()), before);
    }
  }
  EXPECT_GT(failed_commits, 30);
}

TEST_F(CommitTest, EverythingThatASnapshotNamesIsDurableBeforeItIsPublished) {
  const Table table = Create({NumberedFields(), {"part"}});
  std::set<std::string> unsynced;
  int publications = 0;
  storage().Watch([&](std::string_view call, const std::string& path) {
    for (std::string above = path; call == "create" && above != table.path();) {
      // A new name is durable once its directory is synced, which a new directory needs too.
      const bool is_new = !std::filesystem::exists(above);
      unsynced.insert(path);
      above = ParentOf(above);
      if (is_new) unsynced.insert(above);
    }
    if (call == "close" || call == "sync directory") unsynced.erase(path);
    if (call == "publish") {
      ++publications;
      EXPECT_THAT(unsynced, IsEmpty());
    }
    return Status::OK();
  });
  Commit(table, {NumberedRows(0, 30, 3)});
  Commit(table, {NumberedRows(0, 30, 20)});
  EXPECT_EQ(publications, 2);
}

TEST_F(CommitTest, AHandleReadsNoManifestListThatItWroteButMissesOneThatIsGone) {
  const Table table = Create({NumberedFields()});
  Commit(table, {NumberedRows(0, 3)});
  storage().Watch([](std::string_view call, const std::string& path) {
    const bool reads_list = call == "open" && path.find("/manifest-list-") != std::string::npos;
    return reads_list ? WatchedStorage::Fault(path) : Status::OK();
  });
  Commit(table, {NumberedRows(3, 3)});
  storage().Watch(nullptr);
  EXPECT_EQ(Sorted(ReadIds(table)), Range(0, 6));

  const Json latest = Json::parse(ReadFile(table.path() + "/snapshot/snapshot-2"));
  const std::string list = latest["baseManifestList"];
  std::filesystem::remove(table.path() + "/manifest/" + list);
  EXPECT_TRUE(Fails(TryCommit(table, NumberedRows(6, 3)), ErrorKind::kStorage, list));
}

TEST_F(CommitTest, AHandleBuildsOnTheSnapshotThatHasTakenTheIdOfItsOwn) {
  const Table table = Create({NumberedFields()});
  const Table rival = Ok(Table::Open(table.path()));
  Commit(table, {NumberedRows(0, 3)});
  Commit(table, {NumberedRows(100, 3)});
  EXPECT_EQ(ReadIds(table).size(), 6);
  Ok(rival.RollbackTo(ToSnapshot{1}));
  Commit(rival, {NumberedRows(3, 3)});
  Commit(table, {NumberedRows(6, 3)});
  EXPECT_EQ(Sorted(ReadIds(rival)), Range(0, 9));
}

TEST_F(CommitTest, TheLoserOfARaceBuildsOnTheWinnerAndLeavesNoOrphan) {
  const Table table = Create({NumberedFields()});
  LoseNextRaceTo(table, NumberedRows(0, 3));
  EXPECT_EQ(Commit(table, {NumberedRows(3, 4)}).snapshot_id, 2);
  EXPECT_EQ(ReadIds(table), Range(0, 7));
  EXPECT_EQ(Ok(table.LatestSnapshot()).value().total_record_count, 7);
  EXPECT_EQ(FilesUnder(table.path() + "/manifest").size(), 6U);
}

TEST_F(CommitTest, MessagesOutliveACommitThatRanOutOfRetries) {
  const Table table =
      Create({.fields = NumberedFields(), .options = {{"commit.max-retries", "0"}}});
  const Messages messages = Prepare(table, NumberedRows(3, 4));
  BatchTableCommit commit = NewCommit(table);
  LoseNextRaceTo(table, NumberedRows(0, 3));
  EXPECT_TRUE(Fails(commit.Commit(messages), ErrorKind::kCommitConflict, "commit.max-retries"));
  EXPECT_EQ(Ok(commit.Commit(messages)), 2);
  EXPECT_EQ(ReadIds(table), Range(0, 7));
}

TEST_F(CommitTest, ASnapshotThatLandedCountsOnceWhateverStorageAnswered) {
  for (const PublishOutcome answer : {PublishOutcome::kUnknown, PublishOutcome::kAlreadyExists}) {
    const Table table = Create({NumberedFields()});
    storage().AroundNextPublish([=](const auto& publish) {
      publish();
      return PublishResult{answer};
    });
    EXPECT_EQ(Commit(table, {NumberedRows(0, 3)}).snapshot_id, 1);
    EXPECT_EQ(ReadIds(table), Range(0, 3));
  }
}

TEST_F(CommitTest, AnUnknownOutcomeDeletesNothing) {
  const Table table = Create({NumberedFields()});
  const Messages messages = Prepare(table, NumberedRows(0, 3));
  storage().AroundNextPublish([&](const auto& publish) {
    publish();
    storage().Watch(
        [](std::string_view, const std::string& path) { return WatchedStorage::Fault(path); });
    return PublishResult{PublishOutcome::kUnknown, Status::IOError("timed out")};
  });
  EXPECT_TRUE(Fails(NewCommit(table).Commit(messages), ErrorKind::kCommitUnknown, "timed out"));
  storage().Watch(nullptr);
  EXPECT_TRUE(Fails(NewCommit(table).Abort(messages), ErrorKind::kInvalidState, "unknown outcome"));
  EXPECT_EQ(ReadIds(table), Range(0, 3));
}

TEST_F(CommitTest, CommittedMessagesCanBeNeitherCommittedAgainNorAborted) {
  const Table table = Create({NumberedFields()});
  const Messages messages = Prepare(table, NumberedRows(0, 3));
  BatchTableCommit commit = NewCommit(table);
  EXPECT_TRUE(
      Fails(commit.Commit({messages[0], messages[0]}), ErrorKind::kInvalidArgument, "twice"));
  Ok(commit.Commit(messages));
  EXPECT_TRUE(Fails(commit.Commit({}), ErrorKind::kInvalidState, "once"));
  Commit(table, {NumberedRows(3, 1)});
  for (const bool has_expired : {false, true}) {
    if (has_expired) std::filesystem::remove(table.path() + "/snapshot/snapshot-1");
    EXPECT_TRUE(
        Fails(NewCommit(table).Commit(messages), ErrorKind::kInvalidState, "committed already"));
    EXPECT_TRUE(
        Fails(NewCommit(table).Abort(messages), ErrorKind::kInvalidState, "committed already"));
  }
  EXPECT_EQ(ReadIds(table), Range(0, 4));
}

TEST_F(CommitTest, AbortedOrForeignMessagesCannotBeCommitted) {
  const Table table = Create({NumberedFields()});
  const Messages messages = Prepare(table, NumberedRows(0, 3));
  EXPECT_TRUE(Fails(NewCommit(Create({NumberedFields()})).Commit(messages),
                    ErrorKind::kInvalidArgument, table.path()));
  Ok(NewCommit(table).Abort(messages));
  EXPECT_TRUE(Fails(NewCommit(table).Commit(messages), ErrorKind::kInvalidState, "aborted"));
  EXPECT_THAT(FilesUnder(table.path()), ElementsAre(table.path() + "/schema/schema-0"));
}

TEST_F(CommitTest, AHandleCannotCommitIntoATableThatTookItsName) {
  const Table old = Create({NumberedFields()});
  std::filesystem::remove_all(old.path());
  const Table table = Ok(Table::Create(old.path(), {NumberedFields(), {"part"}}));
  EXPECT_TRUE(Fails(TryCommit(old, NumberedRows(0, 3)), ErrorKind::kCommitConflict, "replaced"));
  EXPECT_TRUE(Fails(NewCommit(table).Commit(Prepare(old, NumberedRows(0, 3))),
                    ErrorKind::kCommitConflict, "replaced"));
}

TEST_F(CommitTest, SnapshotsMayExpireDuringALongWrite) {
  const Table table = Create({NumberedFields()});
  const Messages messages = Prepare(table, NumberedRows(2, 1));
  Commit(table, {NumberedRows(0, 1)});
  Commit(table, {NumberedRows(1, 1)});
  const Json first = Json::parse(ReadFile(table.path() + "/snapshot/snapshot-1"));
  std::filesystem::remove(table.path() + "/manifest/" +
                          first["deltaManifestList"].get<std::string>());
  EXPECT_EQ(Ok(NewCommit(table).Commit(messages)), 3);
  EXPECT_EQ(ReadIds(table), Range(0, 3));
}

TEST_F(CommitTest, NoRowsMakeNoSnapshotUnlessAskedFor) {
  const Table table = Create({NumberedFields()});
  EXPECT_EQ(Commit(table, {NumberedRows(0, 0)}).snapshot_id, std::nullopt);
  EXPECT_EQ(Commit(Ok(table.Copy({{"snapshot.ignore-empty-commit", "false"}})), {}).snapshot_id, 1);
}

TEST_F(CommitTest, AHintThatIsTornOrBehindIsNotBelieved) {
  const Table table = Create({NumberedFields()});
  int64_t id = 0;
  for (const char* hint : {"", "0", "1", "junk", "-3"}) {
    EXPECT_EQ(Commit(table, {NumberedRows(id, 1)}).snapshot_id, id + 1);
    ++id;
    std::ofstream(table.path() + "/snapshot/LATEST") << hint;
    EXPECT_EQ(ReadIds(table), Range(0, id));
  }
}

TEST_F(CommitTest, WhatOtherWritersPutInASnapshotIsInherited) {
  const Table table = Create({NumberedFields()});
  Commit(table, {NumberedRows(0, 1)});
  const Json inherited = {
      {"indexManifest", "i"}, {"watermark", 5}, {"statistics", "s"}, {"nextRowId", 9}};
  Json first = Json::parse(ReadFile(table.path() + "/snapshot/snapshot-1"));
  first.update(inherited);
  first["changelogManifestList"] = "not inherited";
  std::ofstream(table.path() + "/snapshot/snapshot-1") << first;

  Commit(table, {NumberedRows(1, 1)});
  const Json second = Json::parse(ReadFile(table.path() + "/snapshot/snapshot-2"));
  for (const auto& [key, value] : inherited.items()) EXPECT_EQ(second.at(key), value);
  EXPECT_FALSE(second.contains("changelogManifestList"));
}

TEST_F(CommitTest, AnOverwriteRemovesWhatIsThereWhenItLands) {
  const Table table = Create({NumberedFields(), {"part"}});
  Commit(table, {NumberedRows(0, 4, 2)});
  const BatchWriteBuilder builder = table.NewBatchWriteBuilder().Overwrite();
  const Messages messages = Prepare(builder, NumberedRows(10, 1, 2));
  EXPECT_TRUE(Fails(NewCommit(table).Commit(messages), ErrorKind::kInvalidArgument, "overwrite"));
  LoseNextRaceTo(table, NumberedRows(4, 2, 2));
  Ok(Ok(builder.NewCommit()).Commit(messages));
  EXPECT_THAT(Sorted(ReadIds(table)), ElementsAre(1, 3, 5, 10));
  EXPECT_EQ(Ok(table.LatestSnapshot()).value().total_record_count, 4);
}

TEST_F(CommitTest, OnePartitionNeverHoldsTwoBucketCounts) {
  const Table two =
      Create({NumberedFields(), {"part"}, {}, {{"bucket", "2"}, {"bucket-key", "id"}}});
  Commit(two, {NumberedRows(0, 4)});
  const Messages late = Prepare(two, NumberedRows(4, 4));
  Json schema = Json::parse(ReadFile(two.path() + "/schema/schema-0"));
  schema["id"] = 1;
  schema["options"]["bucket"] = "4";
  std::ofstream(two.path() + "/schema/schema-1") << schema;
  const Table four = Ok(Table::Open(two.path()));

  EXPECT_TRUE(Fails(TryCommit(four, NumberedRows(8, 1)), ErrorKind::kInvalidArgument,
                    "has 2 buckets, but option 'bucket' is 4"));
  Commit(four, {NumberedRows(9, 1, 2)});
  const BatchWriteBuilder rescale = four.NewBatchWriteBuilder().Overwrite();
  Ok(Ok(rescale.NewCommit()).Commit(Prepare(rescale, NumberedRows(0, 4))));
  EXPECT_TRUE(Fails(NewCommit(two).Commit(late), ErrorKind::kCommitConflict,
                    "4 buckets, but these files were written for 2"));
}

TEST_F(CommitTest, LoadsThatRaceToCreateATableSucceedIfTheyAgreeOnIt) {
  const Location location = {environment(), directory() + "/new"};
  const Table first = Ok(DraftAt(location, {NumberedFields()}));
  const Table same = Ok(DraftAt(location, {NumberedFields()}));
  const Table other = Ok(DraftAt(location, {NumberedFields(), {"part"}}));
  EXPECT_TRUE(Fails(Table::Open(location.path), ErrorKind::kTableNotFound, location.path));
  Commit(first, {NumberedRows(0, 2)});
  Commit(same, {NumberedRows(2, 2)});
  const std::set<std::string> files = FilesUnder(location.path);
  EXPECT_TRUE(
      Fails(TryCommit(other, NumberedRows(4, 2)), ErrorKind::kCommitConflict, "another schema"));
  EXPECT_EQ(FilesUnder(location.path), files);
  EXPECT_EQ(ReadIds(Ok(Table::Open(location.path))), Range(0, 4));
}

}  // namespace
}  // namespace headrace::testing
