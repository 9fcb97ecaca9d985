// Any bytes as a blob file, or as the payload of an array or map in one, give values or an error.

#include "headrace/blob.h"

#include "format/blob/container.h"
#include "format/blob/reader.h"
#include "fuzz/input.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  const auto file = fuzz::FileOf(data, size);
  const ByteSink discard = [](std::string_view) { return Status::OK(); };
  const DataType blob = DataType::Parse("BLOB").ValueOrDie();
  for (const DataType& type : {blob, DataType::Array(blob)}) {
    const auto rows = OpenBlobFile(file, "file", type, BlobForm::kContent);
    for (int64_t row = 0; rows.ok() && row < (*rows)->row_count(); ++row) {
      const Value value = (*rows)->Read(row).ValueOr(Value());
      if (const auto* bytes = std::get_if<Bytes>(&value)) {
        const BlobDescriptor payload = BlobDescriptor::Parse(bytes->data).ValueOrDie();
        ARROW_UNUSED(StreamBlobPayload(*file, {payload.offset, payload.length}, discard));
      }
    }
  }

  // A checksum would keep the fuzzer from ever reaching these through a file.
  const Extent whole = {0, static_cast<int64_t>(size)};
  const auto blob_at = [&](Extent extent) -> Result<Value> {
    return ReadExtent(*file, extent).ValueOrDie()->size();
  };
  ARROW_UNUSED(ReadBlobContainer(*file, whole, DataType::Array(blob), blob_at));
  for (const DataField& key : fuzz::Columns()) {
    const DataType map = DataType::Map(key.type, blob);
    if (CheckIsBlobColumn(map).ok()) ARROW_UNUSED(ReadBlobContainer(*file, whole, map, blob_at));
  }
  return 0;
}
