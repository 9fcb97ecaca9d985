// Any bytes as a binary row give an error, or values that can be printed and written again.

#include "encoding/binary_row.h"

#include <cstdlib>

#include "base/bytes.h"
#include "fuzz/input.h"

// The first byte counts the fields, and a byte for each chooses its type.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  if (size == 0 || data[0] >= size) return 0;
  std::vector<DataField> fields;
  for (const uint8_t choice : std::span(data + 1, data[0])) {
    fields.push_back(fuzz::Columns()[choice % fuzz::Columns().size()]);
  }
  const Result<List> row = DeserializeRow(fields, AsText(data, size).substr(1 + fields.size()));
  if (!row.ok()) return 0;
  const List again = DeserializeRow(fields, SerializeRow(fields, *row)).ValueOrDie();
  for (size_t i = 0; i < fields.size(); ++i) {
    if (again[i].ToString() != (*row)[i].ToString()) std::abort();
  }
  return 0;
}
