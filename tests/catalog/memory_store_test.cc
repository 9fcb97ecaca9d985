// The library needs nothing of a catalog but the two interfaces in metadata_store.h.

#include "catalog/memory_store.h"

#include <filesystem>

#include <arrow/table.h>

#include "api/table_access.h"
#include "operations/create_table.h"
#include "operations/open_table.h"
#include "support/commits.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class MemoryStoreTest : public CommitTest {
 protected:
  Table CreateInMemory(Schema schema) {
    return Ok(TableAccess::Wrap(CreateTable(home_, std::move(schema))));
  }

  Table Reopen() const { return Ok(TableAccess::Wrap(OpenTable(home_))); }

  const TableHome& home() const { return home_; }

  void TearDown() override {
    for (const char* name : {"snapshot", "schema", "tag"})
      EXPECT_FALSE(std::filesystem::exists(home_.directory.path + "/" + name)) << name;
  }

  static void Overwrite(const Table& table, const BatchPtr& rows) {
    const BatchWriteBuilder builder = table.NewBatchWriteBuilder().Overwrite();
    Ok(Ok(builder.NewCommit()).Commit(Prepare(builder, rows)));
  }

 private:
  TableHome home_ = {{{environment(), directory() + "/table"}}, NewMemoryCatalog()};
};

TEST_F(MemoryStoreTest, RowsSurviveCommitsSchemaChangesAndCompaction) {
  const Table table = CreateInMemory({NumberedFields(), {}, {"id"}, {{"bucket", "2"}}});
  Commit(table, {NumberedRows(0, 6)});
  const Table wider = Ok(table.Alter({AddColumn{{"extra"}, Type("INT")}}));
  Commit(wider, {NumberedRows(4, 6)});
  EXPECT_GT(Ok(wider.Compact()).removed_file_count, 0);

  const Table reopened = Reopen();
  EXPECT_EQ(Sorted(ReadIds(reopened)), Range(0, 10));
  EXPECT_EQ(ReadAll(reopened)->ColumnNames().back(), "extra");
  EXPECT_THAT(Ok(reopened.ListSnapshots()), SizeIs(3));
  EXPECT_THAT(Ok(reopened.Verify()).problems, IsEmpty());
  EXPECT_TRUE(Fails(CreateTable(home(), {NumberedFields()}), ErrorKind::kTableExists, "table"));
}

TEST_F(MemoryStoreTest, AnOvertakenCommitIsRebasedAndARepeatedOneIsFound) {
  const Table table = CreateInMemory({NumberedFields(), {}, {"id"}, {{"bucket", "1"}}});
  const Messages first = Prepare(table, NumberedRows(0, 2));
  const Messages second = Prepare(table, NumberedRows(1, 2));
  Ok(NewCommit(table).Commit(first));
  Ok(NewCommit(table).Commit(second));
  for (const Messages& messages : {first, second})
    EXPECT_TRUE(
        Fails(NewCommit(table).Commit(messages), ErrorKind::kInvalidState, "committed already"));
  EXPECT_EQ(ReadIds(table), Range(0, 3));
}

TEST_F(MemoryStoreTest, CleanupsSpareWhatTagsAndBranchesNeed) {
  const Table table = CreateInMemory({NumberedFields()});
  const TablePtr& main = TableAccess::ContextOf(table);
  Commit(table, {NumberedRows(0, 2)});
  Ok(table.CreateTag("first"));

  const auto branch_store = home().catalog->StoreOf(home().directory, "audit");
  ASSERT_TRUE(Ok(branch_store->PublishSchema(main->schema)));
  const Table branch = Ok(TableAccess::Wrap(main->OpenBranch("audit")));
  Commit(Ok(branch.Copy({{"write-only", "true"}})), {NumberedRows(50, 2)});

  Overwrite(table, NumberedRows(10, 2));
  Overwrite(table, NumberedRows(20, 2));
  EXPECT_EQ(Ok(table.ExpireSnapshots({.retain_max = 1})).snapshot_count, 2);
  Ok(table.RemoveOrphanFiles({.older_than = "0 s", .writers_stopped = true}));

  EXPECT_THAT(Ok(table.ListTags()), ElementsAre("first"));
  EXPECT_EQ(ReadIds(table), Range(20, 2));
  EXPECT_EQ(ReadIds(Ok(table.Copy({{"scan.tag-name", "first"}}))), Range(0, 2));
  EXPECT_EQ(ReadIds(branch), Range(50, 2));
  EXPECT_THAT(FilesUnder(table.path() + "/bucket-0"), SizeIs(3));
  EXPECT_THAT(Ok(table.Verify()).problems, IsEmpty());
}

TEST_F(MemoryStoreTest, TheFirstCommitOfADraftCreatesTheTable) {
  const Table draft = Ok(TableAccess::Wrap(DraftTable(home(), {NumberedFields()})));
  EXPECT_TRUE(Fails(OpenTable(home()), ErrorKind::kTableNotFound, draft.path()));
  Commit(draft, {NumberedRows(0, 2)});
  EXPECT_EQ(ReadIds(Reopen()), Range(0, 2));
}

}  // namespace
}  // namespace headrace::testing
