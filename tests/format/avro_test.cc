#include <arrow/api.h>

#include "format/avro/reader.h"
#include "format/avro/writer.h"
#include "support/shared_files.h"
#include "support/tables.h"

namespace headrace::testing {
namespace {

class AvroTest : public TableTest, public ::testing::WithParamInterface<AvroCodec> {
 protected:
  std::string Encode(const std::vector<DataField>& fields, const arrow::RecordBatch& batch) {
    const auto format = Ok(MakeAvroFormat(fields, GetParam(), environment()));
    const auto writer = format->NewWriter(directory() + "/file");
    Ok(writer->Write(batch));
    Ok(writer->Finish());
    return ReadFile(directory() + "/file");
  }
};

TEST_P(AvroTest, ManyBlocksComeBack) {
  const BatchPtr rows = NumberedRows(-5, 10'000);
  EXPECT_TRUE(Ok(ReadAvro(Encode(NumberedFields(), *rows)))->Equals(Ok(rows->ToStructArray())));
}

TEST_P(AvroTest, DamageNeverCrashesAndACutIsNeverTakenForFewerRows) {
  const std::vector<DataField> fields = {{"list", DataType::Array(Type("BIGINT"))},
                                         {"row", DataType::Row({{"x", Type("STRING")}})}};
  const BatchPtr rows = BatchOf(fields, R"([[[1, null, -3], ["é"]], [null, null], [[], [null]]])");
  const std::string file = Encode(fields, *rows);
  ASSERT_TRUE(Ok(ReadAvro(file))->Equals(Ok(rows->ToStructArray())));

  int readable_cuts = 0;
  for (size_t position = 0; position < file.size(); ++position) {
    if (ReadAvro(file.substr(0, position)).ok()) ++readable_cuts;
    for (const char byte : {'\x00', '\x7F', '\xFF'}) {
      std::string damaged = file;
      damaged[position] = byte;
      if (const auto read = ReadAvro(damaged); read.ok()) Ok((*read)->Validate());
    }
  }
  EXPECT_EQ(readable_cuts, 1) << "only the header alone is a valid file";
}

INSTANTIATE_TEST_SUITE_P(Codecs, AvroTest,
                         ::testing::Values(AvroCodec::kNull, AvroCodec::kDeflate,
                                           AvroCodec::kSnappy, AvroCodec::kZstd),
                         [](const auto& test) { return std::string(NameOf(test.param)); });

}  // namespace
}  // namespace headrace::testing
