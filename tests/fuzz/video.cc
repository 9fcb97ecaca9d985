// Any bytes as a video file give an error, or frames of videos that lie inside the file.

#include <cstdlib>

#include "format/video/reader.h"
#include "fuzz/input.h"
#include "headrace/blob.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  const auto rows = OpenVideoFile(*fuzz::FileOf(data, size), "file");
  const int64_t row_count = rows.ok() ? (*rows)->row_count() : 0;
  for (int64_t row = 0; row < row_count; row += 1 + (row_count / 64)) {
    const Value value = (*rows)->Read(row).ValueOrDie();
    if (value.is_null()) continue;
    const BlobDescriptor frame = BlobDescriptor::Parse(std::get<Bytes>(value).data).ValueOrDie();
    if ((*rows)->IsUnchanged(row) || std::cmp_greater(frame.offset + frame.length, size))
      std::abort();
  }
  return 0;
}
