// Writes that are large enough for their pages to be compressed, and their row groups stored, in
// the background.
#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <arrow/api.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "support/tables.h"
#include "support/watched_storage.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;

constexpr int64_t kMib = int64_t{1} << 20;

class BacklogTest : public TableTest {
 protected:
  // Returns the paths of the files, in the order of their rows.
  static std::vector<std::string> WriteInBatches(const Table& table, const BatchPtr& rows,
                                                 int64_t batch_rows) {
    BatchTableWrite writer = Ok(table.NewBatchWriteBuilder().NewWrite());
    for (int64_t begin = 0; begin < rows->num_rows(); begin += batch_rows)
      Ok(writer.Write(*rows->Slice(begin, batch_rows)));
    const std::vector<CommitMessage> messages = Ok(writer.PrepareCommit());
    Ok(Ok(table.NewBatchWriteBuilder().NewCommit()).Commit(messages));
    std::vector<std::string> paths;
    for (const DataFile& file : messages.at(0).new_files())
      paths.push_back(table.path() + "/bucket-0/" + file.file_name);
    return paths;
  }

  std::string ContentOf(const std::string& path) {
    const auto file = Ok(environment().storage->Open(path));
    return Ok(file->Read(Ok(file->GetSize())))->ToString();
  }

  // A chunk is 1 MiB, so several are in the backlog of a row group.
  Table CreateWithSmallTargets(Options options = {}) {
    options.insert({{"write-buffer-size", "16 mb"},
                    {"file.block-size", "4 mb"},
                    {"target-file-size", "10 mb"}});
    return Create({.fields = NumberedFields(), .options = options});
  }
};

// Stretches of noise and of one repeated text take turns, so that every estimate is wrong.
BatchPtr RowsOfChangingEntropy(int64_t count) {
  std::mt19937_64 random(1);
  std::vector<List> rows;
  for (int64_t id = 0; id < count; ++id) {
    std::string text(200, 'x');
    if ((id / 9000) % 2 == 0) std::ranges::generate(text, [&] { return '0' + (random() % 64); });
    rows.push_back({id, int64_t{0}, std::move(text)});
  }
  return BatchOf(NumberedFields(), rows);
}

TEST_F(BacklogTest, FilesAreTheSameForAnyThreadsAndBatches) {
  const BatchPtr rows = RowsOfChangingEntropy(200'000);
  std::vector<std::vector<std::string>> contents;
  for (const auto& [threads, batch_rows] : {std::pair(1, 200'000), {2, 65'536}, {16, 777}}) {
    environment().pool = Ok(WorkerPool::Make(threads));
    const Table table = CreateWithSmallTargets({{"parquet.bloom.filter.enabled", "true"}});
    contents.emplace_back();
    for (const std::string& path : WriteInBatches(table, rows, batch_rows))
      contents.back().push_back(ContentOf(path));
    EXPECT_TRUE(Ok(ReadAll(table)->CombineChunksToBatch())->Equals(*rows));
  }
  EXPECT_GT(contents[0].size(), 1U);
  EXPECT_TRUE(contents[0] == contents[1] && contents[0] == contents[2]);
}

TEST_F(BacklogTest, NoFileOrRowGroupEndsBeforeItsTarget) {
  // A dictionary counts with its size before compression.
  const Table table = CreateWithSmallTargets({{"parquet.enable.dictionary", "false"}});
  const std::vector<std::string> paths =
      WriteInBatches(table, RowsOfChangingEntropy(300'000), 50'000);
  ASSERT_GT(paths.size(), 1U);
  for (size_t i = 0; i + 1 < paths.size(); ++i) {
    EXPECT_GE(std::ssize(ContentOf(paths[i])), 10 * kMib);
    EXPECT_LE(std::ssize(ContentOf(paths[i])), 11 * kMib);
    const auto footer = parquet::ParquetFileReader::OpenFile(paths[i])->metadata();
    ASSERT_EQ(footer->num_row_groups(), 3);
    EXPECT_GE(footer->RowGroup(0)->total_compressed_size(), 4 * kMib);
    EXPECT_GE(footer->RowGroup(1)->total_compressed_size(), 4 * kMib);
  }
}

TEST_F(BacklogTest, AFailureInTheBackgroundFailsTheWriterForGood) {
  const BatchPtr rows = RowsOfChangingEntropy(150'000);
  const auto storage = WatchedStorage::Install(environment());
  // The first row group is stored in the background, and so is the end of the first file.
  for (const std::string failing_call : {"create", "write", "close"}) {
    const Table table = CreateWithSmallTargets();
    storage->Watch([&, failed = false](std::string_view call, const std::string& path) mutable {
      const bool fails = call == failing_call && !std::exchange(failed, true);
      return fails ? WatchedStorage::Fault(path) : Status::OK();
    });
    BatchTableWrite writer = Ok(table.NewBatchWriteBuilder().NewWrite());
    std::ignore = writer.Write(*rows);  // Whether this call reports it depends on the last rows.
    EXPECT_TRUE(Fails(writer.PrepareCommit(), ErrorKind::kStorage, "injected"));
    EXPECT_TRUE(Fails(writer.PrepareCommit(), ErrorKind::kStorage, "injected"));
    writer.Abort();
    EXPECT_THAT(FilesUnder(table.path()), ElementsAre(EndsWith("schema-0")));
    storage->Watch(nullptr);
  }
}

TEST_F(BacklogTest, AFileThatIsBeingFinishedDoesNotEndTheNextAtTheCapOnOpenFiles) {
  const Options options = {{"target-file-row-num", "65000"}, {"headrace.max-open-files", "1"}};
  const Table table = Create({NumberedFields(), {"part"}, {}, options});
  BatchTableWrite writer = Ok(table.NewBatchWriteBuilder().NewWrite());
  for (int round = 0; round < 2; ++round) Ok(writer.Write(*NumberedRows(0, 3 * kMaxBatchRows, 3)));
  for (const CommitMessage& message : Ok(writer.PrepareCommit())) {
    std::vector<int64_t> row_counts;
    for (const DataFile& file : message.new_files()) row_counts.push_back(file.row_count);
    EXPECT_THAT(row_counts, ElementsAre(65'000, 65'000, 1072));
  }
}

TEST_F(BacklogTest, AnAbortAtAnyPointLeavesNoFile) {
  const BatchPtr rows = RowsOfChangingEntropy(150'000);
  for (int64_t count = 10'000; count <= rows->num_rows(); count += 10'000) {
    const Table table = CreateWithSmallTargets();
    BatchTableWrite writer = Ok(table.NewBatchWriteBuilder().NewWrite());
    Ok(writer.Write(*rows->Slice(0, count)));
    writer.Abort();
    EXPECT_THAT(FilesUnder(table.path()), ElementsAre(EndsWith("schema-0")));
  }
}

}  // namespace
}  // namespace headrace::testing
