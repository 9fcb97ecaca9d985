#include "index/deletion_vector.h"

#include "support/shared_files.h"
#include "support/status.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using DeletionVectorTest = SharedFilesTest;

// The blocks in an index file, none of which has over 255 bytes here.
std::vector<std::string> BlocksIn(const std::string& file) {
  std::vector<std::string> blocks;
  for (size_t at = 1; at < file.size(); at += blocks.back().size())
    blocks.push_back(file.substr(at, static_cast<uint8_t>(file[at + 3]) + kDeletionFrameBytes));
  return blocks;
}

std::vector<int> DeletedRows(std::string_view block) {
  const Bitmap deleted = Ok(DecodeDeletionVector(block, 10));
  std::vector<int> rows;
  for (int row = 0; row < 10; ++row) {
    if (deleted.Contains(row)) rows.push_back(row);
  }
  return rows;
}

TEST_F(DeletionVectorTest, JavasVectorsAreReadAndWrittenAlikeAndNoPartOfOneIsRead) {
  for (const std::string name : {"dvindex-32", "dvindex-64"}) {
    const auto blocks = BlocksIn(ReadFile(Root() / "corpus/files/deletion_vectors" / name));
    ASSERT_EQ(blocks.size(), 2);
    EXPECT_THAT(DeletedRows(blocks[0]), ElementsAre(2, 3));
    EXPECT_THAT(DeletedRows(blocks[1]), ElementsAre(1));
    Bitmap rows = Ok(DecodeDeletionVector(blocks[1], 10));
    EXPECT_EQ(EncodeDeletionVector(rows, name.ends_with("64")), blocks[1]);
    EXPECT_FALSE(DecodeDeletionVector(blocks[0], 3).ok());
    for (size_t size = 0; size < blocks[0].size(); ++size)
      EXPECT_FALSE(DecodeDeletionVector(blocks[0].substr(0, size), 10).ok()) << size;
  }
}

TEST(BitmapTest, AChangedByteIsRefusedOrGivesABitmapThatCanBeUsed) {
  Bitmap bitmap;
  for (uint32_t number = 0; number < 10'000; ++number) {
    bitmap.Add(number);                        // One run.
    bitmap.Add((1 << 16) + (3 * number));      // A container of bits.
    bitmap.Add((2 << 16) + (number % 5 * 9));  // A list.
  }
  const std::string bytes = bitmap.Serialize();
  int refused_count = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= '\x81';
    std::string_view rest = changed;
    std::optional<Bitmap> read = Bitmap::TakeFrom(rest);
    refused_count += read ? 0 : 1;
    if (!read) continue;
    EXPECT_EQ(read->size(), bitmap.size()) << at;
    read->AddAll(bitmap);
    EXPECT_GE(read->size(), bitmap.size()) << at;
  }
  EXPECT_GT(refused_count, 20);
}

}  // namespace
}  // namespace headrace::testing
