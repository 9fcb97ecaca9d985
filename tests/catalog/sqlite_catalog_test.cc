// A catalog with a lock, as a C++ program uses it. tests/python and tests/interop have the details.

#include <chrono>
#include <string>
#include <thread>

#include <arrow/record_batch.h>

#include "headrace/catalog.h"
#include "headrace/load.h"
#include "support/tables.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;

class SqliteCatalogTest : public TableTest {
 protected:
  Catalog OpenSqlite() const {
    return Ok(Catalog::Open({{"metastore", "jdbc"},
                             {"uri", "jdbc:sqlite:" + directory() + "/catalog.sqlite"},
                             {"warehouse", directory() + "/lake"}}));
  }
};

TEST_F(SqliteCatalogTest, ALoadCreatesATableThatTravelsByItsName) {
  LoadOptions options;
  options.catalog = OpenSqlite();
  Ok(Load("shop.orders", *Ok(arrow::RecordBatchReader::Make({NumberedRows(0, 3)})), options));
  const Table table = Ok(options.catalog->GetTable(Ok(ParseIdentifier("shop.orders"))));

  const std::string sent = table.Serialize();
  EXPECT_FALSE(Table::Deserialize(sent).ok());
  const Catalog elsewhere = OpenSqlite();
  Commit(Ok(elsewhere.DeserializeTable(sent)), {NumberedRows(3, 2)});
  EXPECT_THAT(Ok(elsewhere.ListTables("shop")), ElementsAre("orders"));
  EXPECT_EQ(ReadIds(table), Range(0, 5));
}

TEST_F(SqliteCatalogTest, TheHandleOfAnAdoptedTableServes) {
  const Identifier name = {"shop", "orders"};
  const Schema schema = Ok(Schema::FromArrow(*NumberedRows(0, 1)->schema()));
  const Catalog unregistered = Ok(Catalog::Open({{"warehouse", directory() + "/lake"}}));
  Ok(unregistered.CreateDatabase("shop"));
  Ok(unregistered.CreateTable(name, schema));
  std::this_thread::sleep_for(std::chrono::milliseconds(2));  // The schemas get different times.

  const Catalog catalog = OpenSqlite();
  Ok(catalog.CreateDatabase("shop"));
  const Table table = Ok(catalog.CreateTable(name, schema));
  Commit(table, {NumberedRows(0, 3)});
  EXPECT_EQ(ReadIds(table), Range(0, 3));
}

}  // namespace
}  // namespace headrace::testing
