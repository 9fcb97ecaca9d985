// A program's own reader of workbooks.

#include <fstream>
#include <memory>
#include <utility>

#include <gmock/gmock.h>

#include "support/tables.h"

namespace headrace::testing {
namespace {

// It is the plugin, its workbook of one sheet, and the cursor of that.
class GivenRows final : public WorkbookPlugin, public Workbook, public SheetCursor {
 public:
  explicit GivenRows(std::vector<SheetRow> rows) : rows_(std::move(rows)) {}

  Result<std::unique_ptr<Workbook>> Open(int /*descriptor*/) override {
    return std::make_unique<GivenRows>(rows_);
  }
  Result<std::vector<std::string>> SheetNames() override { return std::vector<std::string>{"Ids"}; }
  Result<std::unique_ptr<SheetCursor>> ReadSheet(const std::string& /*name*/) override {
    return std::make_unique<GivenRows>(rows_);
  }
  Result<std::vector<SheetRow>> NextRows() override { return std::exchange(rows_, {}); }
  Result<std::vector<MergedRange>> MergedRanges() override { return std::vector<MergedRange>(); }

 private:
  std::vector<SheetRow> rows_;
};

class WorkbookPluginTest : public TableTest {
 protected:
  WorkbookPluginTest() { std::ofstream(file()) << "PK\x03\x04"; }
  ~WorkbookPluginTest() override { RegisterWorkbookPlugin(nullptr); }

  std::string file() const { return directory() + "/ids.xlsx"; }
  std::string table() const { return directory() + "/ids"; }

  Result<CommitSummary> LoadId(const std::string& number) const {
    RegisterWorkbookPlugin(std::make_shared<GivenRows>(std::vector<SheetRow>{
        {2, {{3, SheetCell::Kind::kText, "id"}}}, {3, {{3, SheetCell::Kind::kNumber, number}}}}));
    return LoadFiles(table(), {file()});
  }
};

TEST_F(WorkbookPluginTest, GivesTheRowsOfALoad) {
  Ok(LoadId("7"));
  EXPECT_THAT(ReadIds(Ok(Table::Open(table()))), ::testing::ElementsAre(7));
}

TEST_F(WorkbookPluginTest, MayNotGiveAMalformedNumber) {
  EXPECT_TRUE(Fails(LoadId("seven"), ErrorKind::kInvalidData, "sheet 'Ids': row 3"));
  EXPECT_TRUE(Fails(LoadId(R"(7,"C":8)"), ErrorKind::kInvalidData, "sheet 'Ids': row 3"));
}

TEST_F(WorkbookPluginTest, IsAskedForIfThereIsNone) {
  EXPECT_TRUE(Fails(LoadFiles(table(), {file()}), ErrorKind::kUnsupported, "headrace[excel]"));
}

}  // namespace
}  // namespace headrace::testing
