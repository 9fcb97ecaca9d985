// A catalog with a lock, as a C++ program uses it. tests/python and tests/interop have the details.

#include <string>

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

}  // namespace
}  // namespace headrace::testing
