// Edits whose storage fails, and edits that lose a race.
#include "headrace/edit.h"

#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "support/commits.h"
#include "support/status.h"
#include "support/tables.h"

namespace headrace::testing {
namespace {

struct KindOfTable {
  std::string name;
  Options options;
  std::vector<std::string> primary_keys = {};
};

class EditTest : public CommitTest, public ::testing::WithParamInterface<KindOfTable> {
 protected:
  // The ids 0 to 7, in two partitions.
  Table NewTable() {
    const Table table =
        Create({NumberedFields(), {"part"}, GetParam().primary_keys, GetParam().options});
    Commit(table, {NumberedRows(0, 8, 2)});
    return table;
  }

  // Deletes the id 4, updates 5 to 7, and inserts 8 and 9.
  static MergeRows Merge() {
    MergeRows merge = MergeRows::Upsert({NumberedRows(4, 6, 2)}, {"id"});
    merge.when_matched.insert(merge.when_matched.begin(), {std::nullopt, "s.id = 4"});
    return merge;
  }
};

TEST_P(EditTest, WhicheverCallFailsItLeavesAllOfItsRowsOrNoFile) {
  for (int failing_call = 0;; ++failing_call) {
    const Table table = NewTable();
    const std::set<std::string> before = FilesUnder(table.path());
    int calls = 0;
    storage().Watch([&](std::string_view /*call*/, const std::string& path) {
      return calls++ == failing_call ? WatchedStorage::Fault(path) : Status::OK();
    });
    const Status status = table.NewRowEditor().Apply(Merge()).status();
    storage().Watch(nullptr);
    if (status.ok() || KindOf(status) == ErrorKind::kCommitUnknown) {
      ASSERT_THAT(Sorted(ReadIds(table)), ::testing::ElementsAre(0, 1, 2, 3, 5, 6, 7, 8, 9));
    } else {
      ASSERT_EQ(FilesUnder(table.path()), before) << "call " << failing_call << ": " << status;
    }
    if (calls > failing_call) continue;
    EXPECT_GT(failing_call, 30);
    break;
  }
}

TEST_P(EditTest, IsMadeAgainOnTheRowsOfARivalThatWins) {
  const Table table = NewTable();
  storage().AroundNextPublish([&](const auto& publish) {
    const Predicate where("id", Predicate::Test::kIn, {int64_t{2}, int64_t{6}});
    Ok(Ok(Table::Open(table.path())).NewRowEditor().Apply(DeleteRows{where}));
    return publish();
  });
  const EditSummary summary = Ok(table.NewRowEditor().Apply(Merge()));
  EXPECT_EQ(summary.inserted_count, 3);
  EXPECT_THAT(Sorted(ReadIds(table)), ::testing::ElementsAre(0, 1, 3, 5, 6, 7, 8, 9));
  const RemoveOrphanFilesOptions all = {.older_than = "0 s", .writers_stopped = true};
  EXPECT_THAT(Ok(table.RemoveOrphanFiles(all)).paths, ::testing::IsEmpty());
}

// The rival leaves the count of rows as it was, so that cannot tell where the delete went.
TEST_P(EditTest, ADeleteThatStallsUntilItsIdHasExpiredIsNeverLostInSilence) {
  const Table table = NewTable();
  const auto delete_id = [](const Table& from, int64_t id) {
    return from.NewRowEditor().Apply(DeleteRows{Predicate("id", Predicate::Test::kIn, {id})});
  };
  storage().AroundNextPublish([&](const auto& publish) {
    const Table rival = Ok(Table::Open(table.path()));
    Ok(delete_id(rival, 1));
    Ok(delete_id(rival, 3));
    Ok(rival.ExpireSnapshots({.retain_max = 1}));
    return publish();
  });
  const Status status = delete_id(table, 2).status();
  if (!status.ok()) {
    EXPECT_EQ(KindOf(status), ErrorKind::kCommitUnknown) << status;
    Ok(delete_id(table, 2));
  }
  EXPECT_THAT(Sorted(ReadIds(table)), ::testing::ElementsAre(0, 4, 5, 6, 7));
}

INSTANTIATE_TEST_SUITE_P(
    EachKind, EditTest,
    ::testing::Values(
        KindOfTable{"Append", {}},
        KindOfTable{"Vectors",
                    {{"deletion-vectors.enabled", "true"}, {"row-tracking.enabled", "true"}}},
        KindOfTable{"Evolution",
                    {{"row-tracking.enabled", "true"}, {"data-evolution.enabled", "true"}}},
        KindOfTable{"Keyed", {}, {"id", "part"}},
        KindOfTable{"PartialUpdate", {{"merge-engine", "partial-update"}}, {"id", "part"}}),
    [](const auto& kind) { return kind.param.name; });

}  // namespace
}  // namespace headrace::testing
