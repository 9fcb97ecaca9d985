// Rollbacks, branches, tags and upkeep, each with a fault, a loss of power or a rival at every one
// of its calls to the storage in turn.

#include <arrow/buffer.h>
#include <gmock/gmock.h>

#include "api/table_access.h"
#include "simulation/simulated_disk.h"
#include "support/commits.h"

namespace headrace::testing {
namespace {

using ::testing::AnyOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

using Ids = std::vector<int64_t>;

void ReplaceRowsWith(const Table& table, int64_t id) {
  const BatchWriteBuilder builder = table.NewBatchWriteBuilder().Overwrite();
  Ok(Ok(builder.NewCommit()).Commit(Prepare(builder, NumberedRows(id, 1))));
}

Ids IdsOfTag(const Table& table, const std::string& name) {
  return ReadIds(Ok(table.Copy({{"scan.tag-name", name}})));
}

bool HasTag(const Table& table, const std::string& name) { return table.GetTag(name).ok(); }

void ExpectSound(const Table& table) { EXPECT_THAT(Ok(table.Verify()).problems, IsEmpty()); }

// Deletes all that can be deleted.
void ExpireAllButLatest(const Table& table) { Ok(table.ExpireSnapshots({.retain_max = 1})); }

class HistoryStepsTest : public TableTest {
 protected:
  using Work = std::function<Status(const Table&)>;
  using Action = std::function<void(const Table&)>;
  using Check = std::function<void(const Table&, const Status& outcome)>;

  HistoryStepsTest() {
    environment().clock = std::make_shared<InstantClock>();
    environment().pool = Ok(WorkerPool::Shared(1));
  }

  // The table of which each turn gets a copy. Snapshot n has only the row n.
  Table StartWith(int64_t snapshot_count, const Options& options = {}) {
    const Table table = Ok(CreateAt(At(original_), {NumberedFields(), {}, {}, options}));
    for (int64_t id = 1; id <= snapshot_count; ++id) ReplaceRowsWith(table, id);
    return table;
  }

  // First only one call fails. Then the power goes at that call, and with it what was not synced.
  void FailEachCall(const Work& work, const Check& check) {
    for (const bool loses_power : {false, true}) {
      ForEachStep([&](const std::shared_ptr<SimulatedDisk>& disk, int step) {
        SCOPED_TRACE(loses_power ? "the power goes" : "one call fails");
        int calls = 0;
        const Status outcome = RunWatched(disk, work, [&](const std::string& path) {
          const bool fails = loses_power ? calls >= step : calls == step;
          ++calls;
          return fails ? WatchedStorage::Fault(path) : Status::OK();
        });
        if (loses_power) disk->Restart();
        EXPECT_TRUE(calls > step || outcome.ok()) << outcome;
        check(Ok(OpenAt(At(disk))), outcome);
        return calls > step;
      });
    }
  }

  void RaceAtEachCall(const Work& work, const Action& rival, const Check& check) {
    ForEachStep([&](const std::shared_ptr<SimulatedDisk>& disk, int step) {
      const Table unwatched = Ok(OpenAt(At(disk)));
      int calls = 0;
      const Status outcome = RunWatched(disk, work, [&](const std::string& /*path*/) {
        if (calls++ == step) rival(unwatched);
        return Status::OK();
      });
      if (calls > step) check(unwatched, outcome);
      return calls > step;
    });
  }

 private:
  static constexpr const char* kPath = "/warehouse/table";

  Location At(std::shared_ptr<Storage> storage) {
    Location location = {environment(), kPath};
    location.environment.storage = std::move(storage);
    return location;
  }

  // `turn` returns whether the work got as far as that step.
  void ForEachStep(const std::function<bool(const std::shared_ptr<SimulatedDisk>&, int)>& turn) {
    int step = 0;
    for (bool goes_on = true; goes_on && !HasFailure(); ++step) {
      SCOPED_TRACE(step);
      const auto disk = std::make_shared<SimulatedDisk>(step, SimulatedDisk::Defect::kNone);
      for (const StoredFile& file : Ok(original_->ListTree(kPath)))
        Ok(disk->Publish(file.path, std::string_view(*Ok(original_->ReadAll(file.path)))).error);
      EXPECT_NO_THROW(goes_on = turn(disk, step));
    }
    EXPECT_GT(step, 5);
  }

  Status RunWatched(const std::shared_ptr<SimulatedDisk>& disk, const Work& work,
                    const std::function<Status(const std::string&)>& before_call) {
    const auto watched = std::make_shared<WatchedStorage>(disk);
    const Table table = Ok(OpenAt(At(watched)));
    watched->ShowDeletions();
    watched->Watch([&](std::string_view, const std::string& path) { return before_call(path); });
    return work(table);
  }

  std::shared_ptr<SimulatedDisk> original_ =
      std::make_shared<SimulatedDisk>(0, SimulatedDisk::Defect::kNone);
};

Status RollBackToFirst(const Table& table) { return table.RollbackTo(ToSnapshot{1}).status(); }

void ExpectRollbackCanBeFinished(const Table& table, const Status& outcome) {
  EXPECT_THAT(ReadIds(table), ElementsAre(AnyOf(1, 2, 3)));
  if (!outcome.ok()) Ok(RollBackToFirst(table));
  EXPECT_EQ(ReadIds(table), Ids{1});
  EXPECT_THAT(Ok(table.ListTags()), ElementsAre("first"));
  Commit(table, {NumberedRows(9, 1)});
  EXPECT_EQ(Ok(table.LatestSnapshot()).value().id, 2);
  ExpectSound(table);
}

TEST_F(HistoryStepsTest, ARollbackThatFailsCanBeFinished) {
  const Table table = StartWith(3);
  Ok(table.CreateTag("first", {1}));
  Ok(table.CreateTag("last"));
  FailEachCall(RollBackToFirst, ExpectRollbackCanBeFinished);
}

TEST_F(HistoryStepsTest, ARollbackToAnExpiredSnapshotThatFailsCanBeFinished) {
  const Table table = StartWith(3);
  Ok(table.CreateTag("first", {1}));
  ExpireAllButLatest(table);
  FailEachCall(RollBackToFirst, ExpectRollbackCanBeFinished);
}

TEST_F(HistoryStepsTest, ACommitComesWhollyBeforeOrAfterARollback) {
  StartWith(3);
  RaceAtEachCall(
      RollBackToFirst, [](const Table& table) { Commit(table, {NumberedRows(9, 1)}); },
      [](const Table& table, const Status& outcome) {
        Ok(outcome);
        EXPECT_THAT(ReadIds(table), AnyOf(Ids{1}, Ids{1, 9}));
        ExpectSound(table);
      });
}

TEST_F(HistoryStepsTest, ARollbackComesWhollyBeforeOrAfterACommit) {
  StartWith(3);
  RaceAtEachCall([](const Table& table) { return TryCommit(table, NumberedRows(9, 1)).status(); },
                 [](const Table& table) { Ok(RollBackToFirst(table)); },
                 [](const Table& table, const Status& /*outcome*/) {
                   EXPECT_THAT(ReadIds(table), AnyOf(Ids{1}, Ids{1, 9}));
                   ExpectSound(table);
                 });
}

TEST_F(HistoryStepsTest, ARollbackFromASnapshotDiscardsNoLaterCommit) {
  StartWith(3);
  RaceAtEachCall([](const Table& table) { return table.RollbackTo(ToSnapshot{1}, {3}).status(); },
                 [](const Table& table) { Commit(table, {NumberedRows(9, 1)}); },
                 [](const Table& table, const Status& outcome) {
                   EXPECT_THAT(ReadIds(table), Contains(9));
                   EXPECT_EQ(outcome.ok(), (ReadIds(table) == Ids{1, 9})) << outcome;
                   EXPECT_THAT(Ok(table.ListTags()), IsEmpty());
                   ExpectSound(table);
                 });
}

TEST_F(HistoryStepsTest, AnExpiryStopsARollbackBeforeItBeginsOrNotAtAll) {
  StartWith(3);
  RaceAtEachCall(RollBackToFirst, ExpireAllButLatest,
                 [](const Table& table, const Status& outcome) {
                   EXPECT_EQ(ReadIds(table), Ids{outcome.ok() ? 1 : 3}) << outcome;
                   ExpectSound(table);
                 });
}

TEST_F(HistoryStepsTest, ARollbackAtAnyStepOfAnExpiryKeepsItsFiles) {
  Ok(StartWith(3).CreateTag("first", {1}));
  RaceAtEachCall(
      [](const Table& table) { return table.ExpireSnapshots({.retain_max = 1}).status(); },
      [](const Table& table) {
        Ok(RollBackToFirst(table));
        Ok(table.DeleteTag("first"));
      },
      [](const Table& table, const Status& /*outcome*/) {
        EXPECT_EQ(ReadIds(table), Ids{1});
        ExpectSound(table);
      });
}

using RollbackRaceTest = CommitTest;

TEST_F(RollbackRaceTest, AStalledCommitCannotTakeTheIdOfASnapshotThatIsBeingPutBack) {
  const Table table = Create({NumberedFields()});
  const Table rival = Ok(Table::Open(table.path()));
  MetadataStore& store = *TableAccess::ContextOf(rival)->store;
  for (const int64_t id : {1, 7}) Commit(rival, {NumberedRows(id, 1)});
  const StoredSnapshot stalled = Ok(store.ReadStoredSnapshot(2));
  Ok(rival.RollbackTo(ToSnapshot{1}));
  Commit(rival, {NumberedRows(2, 1)});

  std::optional<PublishOutcome> outcome;
  storage().ShowDeletions();
  storage().Watch([&](std::string_view call, const std::string& path) {
    if (!path.ends_with("/snapshot-2")) return Status::OK();
    if (call == "delete") Commit(rival, {NumberedRows(3, 1)});
    if (call == "publish")
      outcome = store.PublishStored(SnapshotRef::Of(Ok(store.ReadSnapshot(1))), stalled).outcome;
    return Status::OK();
  });
  EXPECT_TRUE(
      Fails(table.RollbackTo(ToSnapshot{1}, {2}), ErrorKind::kCommitConflict, "snapshot 3"));
  EXPECT_EQ(outcome, PublishOutcome::kAlreadyExists);
  EXPECT_EQ(ReadIds(rival), Range(1, 3));
  EXPECT_EQ(ReadIds(Ok(rival.Copy({{"scan.snapshot-id", "2"}}))), Range(1, 2));
  ExpectSound(rival);
}

void ExpectTagOfFirstIfMade(const Table& table, const Status& outcome) {
  EXPECT_EQ(HasTag(table, "new"), outcome.ok()) << outcome;
  if (outcome.ok()) {
    EXPECT_EQ(IdsOfTag(table, "new"), Ids{1});
  }
  ExpectSound(table);
}

TEST_F(HistoryStepsTest, ATagThatRacesWithAnExpiryIsWholeOrRefused) {
  StartWith(2);
  const auto tag = [](const Table& table) { return table.CreateTag("new", {1}); };
  RaceAtEachCall(tag, ExpireAllButLatest, ExpectTagOfFirstIfMade);
  Status tagged;
  RaceAtEachCall(
      [](const Table& table) { return table.ExpireSnapshots({.retain_max = 1}).status(); },
      [&](const Table& table) { tagged = tag(table); },
      [&](const Table& table, const Status& outcome) {
        Ok(outcome);
        ExpectTagOfFirstIfMade(table, tagged);
      });
}

TEST_F(HistoryStepsTest, NoTagOutlivesTheRollbackOfItsSnapshot) {
  StartWith(2);
  RaceAtEachCall([](const Table& table) { return table.CreateTag("new", {2}); },
                 [](const Table& table) { Ok(RollBackToFirst(table)); },
                 [](const Table& table, const Status& /*outcome*/) {
                   EXPECT_THAT(Ok(table.ListTags()), IsEmpty());
                 });
}

TEST_F(HistoryStepsTest, ARenamedTagKeepsItsFilesThroughFaultsAndCleanups) {
  const Table original = StartWith(2);
  Ok(original.CreateTag("old", {1}));
  const auto rename = [](const Table& table) { return table.RenameTag("old", "new"); };
  FailEachCall(rename, [](const Table& table, const Status& outcome) {
    EXPECT_EQ(IdsOfTag(table, outcome.ok() || !HasTag(table, "old") ? "new" : "old"), Ids{1});
  });
  RaceAtEachCall(
      [](const Table& table) { return table.ExpireSnapshots({.retain_max = 1}).status(); },
      [&](const Table& table) { Ok(rename(table)); }, ExpectTagOfFirstIfMade);
}

Status BranchFromFirst(const Table& table) { return table.CreateBranch("audit", "first"); }

TEST_F(HistoryStepsTest, ABranchIsWholeOrCannotBeOpened) {
  Ok(StartWith(2).CreateTag("first", {1}));
  FailEachCall(BranchFromFirst, [](const Table& table, const Status& outcome) {
    if (!outcome.ok() && !table.OpenBranch("audit").ok()) {
      if (!Ok(table.ListBranches()).empty()) Ok(table.DropBranch("audit"));
      Ok(BranchFromFirst(table));
    }
    EXPECT_EQ(ReadIds(Ok(table.OpenBranch("audit"))), Ids{1});
    ExpectSound(table);
  });
}

TEST_F(HistoryStepsTest, ABranchThatRacesWithTheEndOfItsTagIsWholeOrRefused) {
  Ok(StartWith(2).CreateTag("first", {1}));
  RaceAtEachCall(
      BranchFromFirst,
      [](const Table& table) {
        Ok(table.DeleteTag("first"));
        // It refuses while the branch is half made.
        ARROW_UNUSED(table.ExpireSnapshots({.retain_max = 1}));
      },
      [](const Table& table, const Status& outcome) {
        EXPECT_EQ(Ok(table.ListBranches()).size(), outcome.ok() ? 1 : 0);
        ExpectSound(table);
      });
}

TEST_F(HistoryStepsTest, ADropThatFailsCanBeFinished) {
  const Table original = StartWith(0);
  Ok(original.CreateBranch("audit"));
  Commit(Ok(original.OpenBranch("audit")), {NumberedRows(5, 1)});
  FailEachCall([](const Table& table) { return table.DropBranch("audit"); },
               [](const Table& table, const Status& outcome) {
                 if (const Result<Table> branch = table.OpenBranch("audit"); branch.ok()) {
                   EXPECT_FALSE(outcome.ok());
                   EXPECT_EQ(ReadIds(*branch), Ids{5});
                 }
                 if (!Ok(table.ListBranches()).empty()) Ok(table.DropBranch("audit"));
                 Commit(table, {NumberedRows(1, 1)});
                 EXPECT_EQ(ReadIds(table), Ids{1});
               });
}

class FastForwardStepsTest : public HistoryStepsTest {
 protected:
  // The branch has the row 1 of the table, then the rows 2 and 3, a new column and a tag.
  FastForwardStepsTest() : table_(StartWith(1)) {
    Ok(table_.CreateTag("first"));
    Ok(BranchFromFirst(table_));
    const Table branch = Ok(table_.OpenBranch("audit"));
    Commit(branch, {NumberedRows(2, 1)});
    Ok(branch.Alter({AddColumn{{"extra"}, Type("INT")}}));
    Commit(branch, {NumberedRows(3, 1)});
    Ok(branch.CreateTag("audited"));
  }

  const Table& original() const { return table_; }
  static Status Publish(const Table& table) { return table.FastForward("audit").status(); }

  static void ExpectPublished(const Table& table) {
    Ok(table.DropBranch("audit"));
    EXPECT_EQ(ReadIds(table), Range(1, 3));
    EXPECT_THAT(Ok(table.ListTags()), ElementsAre("audited", "first"));
    const Table latest = Ok(table.Alter({SetOption{"owner", "me"}}));
    EXPECT_EQ(latest.schema().fields.back().name, "extra");
    ExpectSound(latest);
  }

 private:
  Table table_;
};

TEST_F(FastForwardStepsTest, OneThatFailsCanBeFinished) {
  FailEachCall(Publish, [](const Table& table, const Status& outcome) {
    EXPECT_THAT(ReadIds(table), AnyOf(Range(1, 1), Range(1, 2), Range(1, 3)));
    if (!outcome.ok()) Ok(Publish(table));
    ExpectPublished(table);
  });
}

TEST_F(FastForwardStepsTest, OneThatDiscardsChangesAndFailsCanBeFinished) {
  Ok(original().Alter({AddColumn{{"other"}, Type("STRING")}}));
  Commit(original(), {NumberedRows(9, 1)});
  Ok(original().CreateTag("ours"));
  const auto force = [](const Table& table) { return table.FastForward("audit", {true}).status(); };
  FailEachCall(force, [&](const Table& table, const Status& outcome) {
    EXPECT_THAT(ReadIds(table), AnyOf(Ids{1, 9}, Range(1, 1), Range(1, 2), Range(1, 3)));
    if (!outcome.ok()) Ok(force(table));
    // The schema of the old handle may be among what was discarded.
    ExpectPublished(Ok(OpenAt({TableAccess::ContextOf(table)->environment, table.path()})));
  });
}

TEST_F(FastForwardStepsTest, NoCommitIsLost) {
  RaceAtEachCall(
      Publish, [](const Table& table) { Commit(table, {NumberedRows(9, 1)}); },
      [](const Table& table, const Status& outcome) {
        if (outcome.ok()) {
          EXPECT_EQ(ReadIds(table), (Ids{1, 2, 3, 9}));
        } else {
          EXPECT_TRUE(Fails(outcome, ErrorKind::kCommitConflict, "'audit'"));
          EXPECT_THAT(ReadIds(table), AnyOf(Ids{1, 9}, Ids{1, 2, 9}));
        }
        ExpectSound(table);
      });
}

TEST_F(FastForwardStepsTest, AnExpiryOfTheBranchTakesNoFileFromTheTable) {
  RaceAtEachCall(
      Publish,
      [](const Table& table) {
        const Table branch = Ok(table.OpenBranch("audit"));
        ReplaceRowsWith(branch, 7);
        Ok(branch.DeleteTag("audited"));
        ExpireAllButLatest(branch);
      },
      [](const Table& table, const Status& outcome) {
        EXPECT_TRUE(outcome.ok() || Fails(outcome, ErrorKind::kCommitConflict, "expired"))
            << outcome;
        ExpectSound(table);
      });
}

TEST_F(FastForwardStepsTest, ACleanupSparesWhatMovesFromTheBranchToTheTable) {
  RaceAtEachCall(
      [](const Table& table) {
        return table.RemoveOrphanFiles({.older_than = "0 s", .writers_stopped = true}).status();
      },
      [](const Table& table) {
        Ok(Publish(table));
        Ok(table.DropBranch("audit"));
      },
      [](const Table& table, const Status& /*outcome*/) {
        EXPECT_EQ(ReadIds(table), Range(1, 3));
        ExpectSound(table);
      });
}

class MaintainStepsTest : public HistoryStepsTest {
 protected:
  // Snapshots, a tag and a changelog are due to expire, and other changelogs to be kept.
  MaintainStepsTest() {
    const Table table = StartWith(2, {{"snapshot.num-retained.max", "1"},
                                      {"snapshot.num-retained.min", "1"},
                                      {"changelog.num-retained.max", "3"}});
    Ok(table.CreateTag("brief", {1, "0 s"}));
    Ok(table.ExpireSnapshots());
    for (const int64_t id : {3, 4}) ReplaceRowsWith(table, id);
    Ok(table.CreateTag("lasting", {3}));
  }

  static Status Maintain(const Table& table) { return table.Maintain().status(); }
};

TEST_F(MaintainStepsTest, OneThatFailsCanBeFinished) {
  FailEachCall(Maintain, [](const Table& table, const Status& outcome) {
    ExpectSound(table);
    if (!outcome.ok()) Ok(Maintain(table));
    EXPECT_EQ(ReadIds(table), Ids{4});
    EXPECT_EQ(Ok(table.ListSnapshots()).size(), 1);
    EXPECT_THAT(Ok(table.ListTags()), ElementsAre("lasting"));
  });
}

TEST_F(MaintainStepsTest, AnotherMayCommitAndMaintainMeanwhile) {
  RaceAtEachCall(
      Maintain,
      [](const Table& table) {
        Commit(table, {NumberedRows(9, 1)});
        Ok(Maintain(table));
      },
      [](const Table& table, const Status& outcome) {
        // A compaction fails, as any read does, if its snapshot expires.
        EXPECT_TRUE(outcome.ok() || Fails(outcome, ErrorKind::kStorage, "/manifest/")) << outcome;
        EXPECT_EQ(ReadIds(table), (Ids{4, 9}));
        EXPECT_EQ(IdsOfTag(table, "lasting"), Ids{3});
        ExpectSound(table);
      });
}

}  // namespace
}  // namespace headrace::testing
