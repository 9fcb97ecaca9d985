#include "metadata/avro_records.h"

#include <random>

#include <arrow/io/memory.h>

#include "format/avro/reader.h"
#include "metadata/manifest_records.h"
#include "metadata/record_values.h"
#include "support/tables.h"

namespace headrace::testing {
namespace {

template <typename T>
void FillAtRandom(T& member, std::mt19937_64& random) {
  if constexpr (kIsOptional<T>) {
    member.reset();
    if (random() % 3 > 0) FillAtRandom(member.emplace(typename T::value_type()), random);
  } else if constexpr (kIsVector<T>) {
    member.resize(random() % 3);
    for (auto& item : member) FillAtRandom(item, random);
  } else if constexpr (std::is_integral_v<T>) {
    const auto bits = static_cast<int64_t>(random());
    member = static_cast<T>(bits >> (random() % 64));
  } else if constexpr (std::is_same_v<T, std::string>) {
    member.resize(random() % 100);
    for (char& letter : member) letter = static_cast<char>('a' + (random() % 26));
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    FillAtRandom(member.millis_since_epoch, random);
  } else {
    ForEachColumn(member,
                  [&](const char*, auto& part, bool = false) { FillAtRandom(part, random); });
  }
}

// The model is the way of ORC manifests, through Arrow's columns.
template <typename Record>
void ExpectFilesHoldTheColumnsOf(size_t count, int64_t target_bytes, size_t min_file_count) {
  std::mt19937_64 random(count);
  std::vector<Record> records(count);
  for (Record& record : records) FillAtRandom(record, random);
  const BatchPtr expected = Ok(RecordColumns<Record>::Write(records));

  std::span<const Record> rest = records;
  int64_t row = 0;
  size_t file_count = 0;
  do {
    ByteVector bytes =
        Ok(TakeAsAvroFile(rest, target_bytes, {BlockCodec::Kind::kZstd}, "0123456789abcdef"));
    ++file_count;
    EXPECT_TRUE(rest.empty() || std::ssize(bytes) >= target_bytes);
    EXPECT_LT(std::ssize(bytes), target_bytes + (target_bytes / 10) + 8000);
    const FileRows rows = Ok(OpenAvro(std::make_shared<arrow::io::BufferReader>(bytes.Release()),
                                      {RecordColumns<Record>::Fields()}));
    for (const BatchPtr& batch : Ok(rows->ToRecordBatches())) {
      std::vector<Record> read;
      Ok(RecordColumns<Record>::Read(*Ok(batch->ToStructArray()), {0, batch->num_rows()}, read));
      EXPECT_TRUE(
          Ok(RecordColumns<Record>::Write(read))->Equals(*expected->Slice(row, batch->num_rows())));
      row += batch->num_rows();
    }
    ASSERT_EQ(row + std::ssize(rest), std::ssize(records));
  } while (!rest.empty());
  EXPECT_GE(file_count, min_file_count);
}

template <typename Record>
void ExpectFilesHoldTheColumns() {
  ExpectFilesHoldTheColumnsOf<Record>(0, 1000, 1);
  ExpectFilesHoldTheColumnsOf<Record>(5, 1, 5);
  ExpectFilesHoldTheColumnsOf<Record>(2000, 100'000, 2);
  ExpectFilesHoldTheColumnsOf<Record>(2000, 1 << 30, 1);
}

TEST(AvroRecordsTest, FilesHoldEveryMemberAndEndJustPastTheirTarget) {
  ExpectFilesHoldTheColumns<ManifestEntry>();
  ExpectFilesHoldTheColumns<ManifestFileMeta>();
  ExpectFilesHoldTheColumns<IndexEntry>();
}

}  // namespace
}  // namespace headrace::testing
