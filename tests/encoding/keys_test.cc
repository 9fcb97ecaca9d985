#include <map>

#include "encoding/binary_row.h"
#include "encoding/bucket_function.h"
#include "encoding/key_index.h"
#include "encoding/partition_path.h"
#include "options/table_options.h"
#include "support/random_data.h"
#include "support/tables.h"

namespace headrace::testing {
namespace {

TEST(BinaryRows, AColumnAtATimeGivesTheSameBytesAsARowAtATime) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    RandomData random(seed);
    KeyColumns key;
    for (int i = 0, count = seed == 0 ? 70 : 4; i < count; ++i) {
      key.indices.push_back(i);
      key.fields.push_back({std::to_string(i), random.ScalarType()});
    }
    const std::vector<List> rows = random.Rows(key.fields, 50);
    const BinaryRows encoded(*BatchOf(key.fields, rows)->Slice(3), key);
    for (int row = 3; row < 50; ++row) {
      const std::string expected = SerializeRow(key.fields, rows[row]);
      ASSERT_EQ(encoded[row - 3], WithoutFieldCount(expected)) << "seed " << seed;
      ASSERT_EQ(SerializeRow(key.fields, Ok(DeserializeRow(key.fields, expected))), expected);
    }
  }
}

TEST(BucketFunction, HashesIntegerKeysAsItWouldTheirBinaryRows) {
  for (const int width : {1, 2, 3, 56, 57}) {
    RandomData random(width);
    Schema schema;
    for (int i = 0; i < width; ++i) {
      const char* type = std::array{"BIGINT NOT NULL", "INT NOT NULL", "DATE NOT NULL"}[i % 3];
      schema.fields.push_back({std::to_string(i), Type(type)});
      schema.primary_keys.push_back(std::to_string(i));
    }
    const std::vector<List> rows = random.Rows(schema.fields, 200);
    const PodVector<int32_t> hashes = Ok(BucketFunction::Make(schema, {.count = -1}))
                                          .BucketsOf(*BatchOf(schema.fields, rows)->Slice(3));
    for (int row = 3; row < 200; ++row)
      ASSERT_EQ(hashes[row - 3], HashBinaryRow(EncodeRow(schema.fields, rows[row]))) << width;
  }
}

TEST(BinaryRows, UpToSevenBytesSitInTheSlot) {
  for (const auto& [length, size] :
       std::map<size_t, size_t>{{0, 16}, {7, 16}, {8, 24}, {9, 32}, {16, 32}}) {
    const std::string row = SerializeRow({{"k", Type("STRING")}}, {std::string(length, 'x')});
    EXPECT_EQ(WithoutFieldCount(row).size(), size);
  }
}

TEST(BinaryRows, ACutOffRowIsAnError) {
  const std::vector<DataField> fields = {{"a", Type("DECIMAL(30, 0)")}, {"b", Type("STRING")}};
  const std::string row = SerializeRow(fields, {Decimal{1, 0}, std::string(16, 'x')});
  for (size_t size = 0; size < row.size(); ++size) {
    EXPECT_TRUE(
        Fails(DeserializeRow(fields, row.substr(0, size)), ErrorKind::kCorruptTable, "row"));
  }
}

TEST(BytesIndex, NumbersStringsAsAMapWould) {
  RandomData random(1);
  BytesIndex index;
  std::map<std::string, uint32_t> model;
  for (int i = 0; i < 50'000; ++i) {
    std::string bytes(random.Between(0, 18), '\0');
    for (char& byte : bytes) byte = random.Between(0, 3) == 0 ? '\xFF' : '\0';
    const uint32_t number = index.FindOrAdd(bytes);
    ASSERT_EQ(number, model.emplace(bytes, model.size()).first->second);
    ASSERT_EQ(index[number], bytes);
  }
}

PartitionPaths PathsFor(const char* type, bool legacy = true) {
  const Schema schema = {
      {{"p", Type(type)}}, {"p"}, {}, {{"partition.legacy-name", legacy ? "true" : "false"}}};
  return Ok(PartitionPaths::Make(schema, Ok(TableOptions::Parse(schema).directories)));
}

TEST(PartitionPaths, EscapeWhatJavaEscapesAndNothingElse) {
  for (const auto& [value, path] :
       std::map<std::string, std::string>{{"a/b", "p=a%2Fb/"},
                                          {"x=1", "p=x%3D1/"},
                                          {"50%", "p=50%25/"},
                                          {"2026-01-01 00:00", "p=2026-01-01 00%3A00/"},
                                          {"é+\n", "p=é+%0A/"},
                                          {"", "p=__DEFAULT_PARTITION__/"},
                                          {" \u3000", "p=__DEFAULT_PARTITION__/"},
                                          {"\u00A0", "p=\u00A0/"}}) {
    EXPECT_EQ(PathsFor("STRING").DirectoryOf({value}), path);
  }
}

TEST(PartitionPaths, SpellTimesAndNumbersAsJavaDoes) {
  constexpr int64_t kNoon = 1'767'268'800'000;
  EXPECT_EQ(PathsFor("DATE").DirectoryOf({Date{1}}), "p=1/");
  EXPECT_EQ(PathsFor("DATE", false).DirectoryOf({Date{1}}), "p=1970-01-02/");
  EXPECT_EQ(PathsFor("TIMESTAMP(3)").DirectoryOf({Timestamp{kNoon}}), "p=2026-01-01T12%3A00/");
  EXPECT_EQ(PathsFor("TIMESTAMP(3)").DirectoryOf({Timestamp{kNoon + 123}}),
            "p=2026-01-01T12%3A00%3A00.123/");
  EXPECT_EQ(PathsFor("DECIMAL(9, 8)").DirectoryOf({Decimal{-1, 8}}), "p=-0.00000001/");
  for (const auto& [value, text] : std::map<double, std::string>{
           {100, "100.0"}, {0.001, "0.001"}, {1e7, "1.0E7"}, {1.5e-4, "1.5E-4"}, {-0.0, "-0.0"}}) {
    EXPECT_EQ(PathsFor("DOUBLE").DirectoryOf({value}), "p=" + text + "/");
  }
}

TEST(PartitionPaths, RefuseWhatNoReaderCouldFind) {
  EXPECT_TRUE(Fails(PathsFor("BYTES").CheckKeyIsWritable(), ErrorKind::kUnsupported, "'p'"));
  EXPECT_TRUE(
      Fails(PathsFor("DOUBLE").CheckValuesAreWritable({2e23}), ErrorKind::kInvalidData, "'p'"));
  EXPECT_TRUE(Fails(PathsFor("DATE", false).CheckValuesAreWritable({Date{3'000'000}}),
                    ErrorKind::kInvalidData, "years"));
  EXPECT_TRUE(Fails(PathsFor("STRING").CheckValuesAreWritable({std::string(90, '/')}),
                    ErrorKind::kInvalidData, "too long"));
}

}  // namespace
}  // namespace headrace::testing
