// Any bytes as an Avro data file or manifest give valid rows or an error.

#include "format/avro/reader.h"
#include "fuzz/input.h"
#include "metadata/manifest_records.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  using Manifest = RecordColumns<ManifestEntry>;
  std::vector<DataField> columns = Manifest::Fields();
  columns.insert(columns.end(), fuzz::Columns().begin(), fuzz::Columns().end());
  fuzz::Drain(OpenAvro(fuzz::FileOf(data, size), {columns}), [](const arrow::RecordBatch& batch) {
    std::vector<ManifestEntry> entries;
    ARROW_UNUSED(Manifest::Read(batch, entries));
  });
  return 0;
}
