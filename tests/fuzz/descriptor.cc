// Any bytes are content that can be stored as it is, and at most one descriptor.

#include <cstdlib>

#include "base/bytes.h"
#include "encoding/blob_value.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  const std::string_view bytes = AsText(data, size);
  if (ContentOf(BlobOfContent(bytes)) != bytes) std::abort();

  const Result<BlobDescriptor> descriptor = BlobDescriptor::Parse(bytes);
  if (!descriptor.ok()) return 0;
  const std::string again = descriptor->Serialize();
  if (BlobDescriptor::Parse(again).ValueOrDie() != *descriptor) std::abort();
  if (BlobDescriptor::IsDescriptor(bytes) && again != bytes) std::abort();
  return 0;
}
