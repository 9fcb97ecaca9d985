#include "headrace/stream_read.h"

#include <cstdint>
#include <string>
#include <vector>

#include <arrow/array.h>
#include <arrow/table.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/tables.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;

// Each change as its kind and its id, such as "+I 7".
std::vector<std::string> KindsAndIds(arrow::RecordBatchReader& changes) {
  std::vector<std::string> texts;
  for (const auto& batch : Ok(changes.ToRecordBatches())) {
    const auto& kinds = static_cast<const arrow::StringArray&>(*batch->column(0));
    const auto& ids = static_cast<const arrow::Int64Array&>(*batch->column(1));
    for (int64_t row = 0; row < batch->num_rows(); ++row)
      texts.push_back(kinds.GetString(row) + " " + std::to_string(ids.Value(row)));
  }
  return texts;
}

class StreamRead : public TableTest {
 protected:
  // Snapshot 1 adds the ids 0 and 1, snapshot 2 adds 2, and snapshot 3 deletes 0.
  Table CreateSource() {
    const Table table = Create({NumberedFields()});
    Commit(table, {NumberedRows(0, 2)});
    Commit(table, {NumberedRows(2, 1)});
    Ok(table.NewRowEditor().Apply(DeleteRows{Ok(Predicate::Parse("id = 0", NumberedFields()))}));
    return table;
  }
};

TEST_F(StreamRead, PassesASnapshotOnlyAfterItsLastRow) {
  const Table table = CreateSource();
  ChangeStream stream =
      Ok(table.NewStreamReadBuilder().WithStartAfter(int64_t{0}).WithEnd().Open());
  const auto rows = Ok(stream.ReadAll());
  EXPECT_EQ(Ok(rows->Next())->num_rows(), 2);
  EXPECT_EQ(stream.next_snapshot_id(), 1);

  Commit(table, {NumberedRows(3, 1)});
  EXPECT_THAT(KindsAndIds(*rows), ElementsAre("+I 2", "-D 0"));
  EXPECT_TRUE(stream.has_ended());
}

TEST_F(StreamRead, GivesSplitsThatTravelAsBytes) {
  const Table table = CreateSource();
  const StreamReadBuilder builder = table.NewStreamReadBuilder().WithStartAfter(int64_t{2});
  const Changes changes = Ok(Ok(builder.Open()).Next()).value_or(Changes());
  std::vector<Split> copies;
  for (const Split& split : changes.splits) {
    const std::string bytes = split.Serialize();
    copies.push_back(Ok(Split::Deserialize(table, bytes)));
    EXPECT_TRUE(Fails(Split::Deserialize(table, bytes.substr(0, bytes.size() - 1)),
                      ErrorKind::kInvalidArgument, "not a serialized split"));
  }
  EXPECT_THAT(KindsAndIds(*Ok(builder.NewReadBuilder().Read(copies))), ElementsAre("-D 0"));
}

TEST_F(StreamRead, FeedsAKeyedTable) {
  const Table table = CreateSource();
  const Table copy = Create({NumberedFields(), {}, {"id"}});
  ChangeStream stream =
      Ok(table.NewStreamReadBuilder().WithConsumerId("copy").WithStartAfter(int64_t{0}).Open());
  Transaction transaction = Ok(Transaction::Begin(copy.NewBatchWriteBuilder()));
  Ok(WriteChanges(*Ok(stream.ReadAll()), transaction.writer()));
  Ok(transaction.Commit());
  EXPECT_THAT(Sorted(ReadIds(copy)), ElementsAre(1, 2));

  EXPECT_EQ(Ok(Consumers(table).NextSnapshotOf("copy")), 1);
  Ok(stream.Acknowledge());
  EXPECT_EQ(Ok(Consumers(table).NextSnapshotOf("copy")), 4);
}

}  // namespace
}  // namespace headrace::testing
