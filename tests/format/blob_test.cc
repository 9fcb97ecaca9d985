#include "headrace/blob.h"

#include <array>
#include <random>
#include <set>
#include <sstream>

#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <arrow/util/string.h>

#include "encoding/delta_varint.h"
#include "format/blob/reader.h"
#include "format/blob/record.h"
#include "format/blob/writer.h"
#include "support/random_data.h"
#include "support/shared_files.h"
#include "support/tables.h"

namespace headrace::testing {
namespace {

Result<List> Decode(const std::string& bytes, const DataType& type) {
  const auto file = std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(bytes));
  ARROW_ASSIGN_OR_RAISE(const auto blobs, OpenBlobFile(file, "file", type, BlobForm::kContent));
  List values(blobs->row_count());
  for (int64_t row = 0; row < blobs->row_count(); ++row) {
    ARROW_ASSIGN_OR_RAISE(values[row], blobs->Read(row));
    auto* blob = std::get_if<Bytes>(&values[row]);
    if (blob == nullptr) continue;
    const BlobDescriptor payload = Ok(BlobDescriptor::Parse(std::exchange(blob->data, {})));
    ARROW_RETURN_NOT_OK(
        StreamBlobPayload(*file, {payload.offset, payload.length}, [&](std::string_view piece) {
          blob->data += piece;
          return Status::OK();
        }));
  }
  return values;
}

class BlobTest : public TableTest {
 protected:
  std::string Encode(const List& values, const DataType& type) {
    const DataField field{"blobs", type};
    std::vector<List> rows;
    for (const Value& value : values) rows.emplace_back(1, value);
    const auto format = MakeBlobFormat({field, nullptr}, environment());
    const auto writer = format->NewWriter(directory() + "/file");
    Ok(writer->Write(*BatchOf({field}, rows)));
    Ok(writer->Finish());
    return ReadFile(directory() + "/file");
  }
};

TEST_F(BlobTest, ChecksumsFromOtherThreadsAreThoseOfTheRecords) {
  std::mt19937 random(1);
  List values;
  for (int i = 0; i < 60; ++i) {
    const std::array sizes = {0, 100, 65535, 65536, 65537, 300'000};
    std::string content(sizes[random() % sizes.size()], '\0');
    for (char& byte : content) byte = static_cast<char>(random());
    values.push_back(i % 7 == 0 ? Value() : Bytes{std::move(content)});
  }
  std::set<std::string> files;
  for (const int thread_count : {1, 2, 16}) {
    environment().pool = Ok(WorkerPool::Shared(thread_count));
    files.insert(Encode(values, Type("BLOB")));
  }
  ASSERT_EQ(files.size(), 1);
  EXPECT_TRUE(Ok(Decode(*files.begin(), Type("BLOB"))) == values);
}

TEST_F(BlobTest, TheBytesAreJavasAndNoneOfThemCanChangeUnnoticed) {
  const List values = {Bytes{"abc"}, Value(), Bytes{}};
  const std::string file = Encode(values, Type("BLOB"));
  EXPECT_EQ(arrow::HexEncode(file),
            "CF114E58616263130000000000000053311452"
            "CF114E581000000000000000537FDF03"
            "2627220300000001");
  EXPECT_EQ(Ok(Decode(file, Type("BLOB"))), values);
  for (size_t position = 0; position < file.size(); ++position) {
    std::string damaged = file;
    damaged[position] ^= 0x10;
    EXPECT_TRUE(Fails(Decode(damaged, Type("BLOB")), ErrorKind::kCorruptTable, "blob")) << position;
    EXPECT_FALSE(Decode(file.substr(0, position), Type("BLOB")).ok()) << position;
  }
}

TEST_F(BlobTest, AChecksumWithoutTheLengthIsAcceptedToo) {
  const List values(1, Bytes{"abc"});
  std::string file = Encode(values, Type("BLOB"));
  file.replace(15, 4, "\x97\xB8\xAC\x4C");
  EXPECT_EQ(Ok(Decode(file, Type("BLOB"))), values);
}

TEST_F(BlobTest, TheChecksumOfAnArrayCoversItsElements) {
  const DataType type = DataType::Array(Type("BLOB"));
  const List values(1, Value(List(1, Bytes{"hello"})));
  std::string file = Encode(values, type);
  EXPECT_EQ(Ok(Decode(file, type)), values);
  file[file.find("hello")] = 'j';
  EXPECT_TRUE(Fails(Decode(file, type), ErrorKind::kCorruptTable, "checksum"));
}

TEST_F(BlobTest, BlobsOfAnySizeFollowEachOther) {
  List values;
  for (const int size : {5, 3 << 20, 7, 2 << 20, 40 << 10, 0, (1 << 20) - 4, (1 << 20) - 14, 9}) {
    std::string& bytes = std::get<Bytes>(values.emplace_back(Bytes{std::string(size, ' ')})).data;
    std::ranges::generate(
        bytes, [random = std::minstd_rand(size)]() mutable { return static_cast<char>(random()); });
  }
  EXPECT_TRUE(Ok(Decode(Encode(values, Type("BLOB")), Type("BLOB"))) == values);
}

TEST_F(BlobTest, RandomArraysAndMapsComeBack) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    RandomData random(seed);
    const DataType key = random.ScalarType();
    const bool is_map = !IsFloating(key.kind()) && !IsTimestamp(key.kind());
    const auto holding = [&](const char* item) {
      return is_map ? DataType::Map(key, Type(item)) : DataType::Array(Type(item));
    };
    List values;
    for (const List& row : random.Rows({{"c", holding("BYTES")}}, 50)) values.push_back(row[0]);
    ASSERT_EQ(Ok(Decode(Encode(values, holding("BLOB")), holding("BLOB"))), values)
        << "seed " << seed;
  }
}

using JavaBlobs = SharedFilesTest;

TEST_F(JavaBlobs, AFileIsRead) {
  const List values =
      Ok(Decode(ReadFile(Root() / "corpus/files/blob/one_value.blob"), Type("BLOB")));
  ASSERT_EQ(values.size(), 1U);
  EXPECT_EQ(std::get<Bytes>(values[0]).data.size(), 958'340U);
}

TEST_F(JavaBlobs, ADescriptorOfVersion1IsRead) {
  const std::string bytes = ReadFile(Root() / "corpus/files/blob/blob_descriptor_v1");
  EXPECT_TRUE(Ok(BlobDescriptor::Parse(bytes)) == BlobDescriptor({"/test/path", 100, 200}));
  EXPECT_FALSE(BlobDescriptor::IsDescriptor(bytes));
}

TEST_F(JavaBlobs, DeltaVarintsAreTheSameBothWays) {
  for (const std::string name : {"case-0000", "case-0003"}) {
    const std::string bytes = ReadFile(Root() / "corpus/files/delta_varint" / (name + ".bin"));
    std::istringstream text(ReadFile(Root() / "corpus/files/delta_varint" / (name + ".txt")));
    const std::vector<int64_t> numbers(std::istream_iterator<int64_t>(text), {});
    EXPECT_TRUE(ParseDeltaVarints(bytes) == numbers) << name;
    ByteVector encoded;
    PutDeltaVarints(numbers, encoded);
    EXPECT_TRUE(AsText(encoded.data(), encoded.size()) == bytes) << name;
  }
}

}  // namespace
}  // namespace headrace::testing
