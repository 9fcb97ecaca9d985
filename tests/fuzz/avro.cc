// Any bytes as an Avro data file or manifest give valid rows or an error.

#include <arrow/array/array_nested.h>
#include <arrow/type.h>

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
    const arrow::StructArray records(arrow::struct_(batch.schema()->fields()), batch.num_rows(),
                                     batch.columns());
    ARROW_UNUSED(Manifest::Read(records, {0, batch.num_rows()}, entries));
  });
  return 0;
}
