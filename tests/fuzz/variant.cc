// Any bytes, as JSON or as an encoded variant, are refused or give a variant that prints as JSON.

#include "headrace/variant.h"

#include <cstdlib>
#include <string>

#include "base/bytes.h"

// The first byte is the size of the metadata that follows it, or 0 for JSON.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  if (size == 0 || data[0] >= size) return 0;
  const std::string_view rest = AsText(data + 1, size - 1);
  VariantEncoder encoder;
  if (data[0] == 0) {
    encoder.AppendJson(rest);
  } else {
    encoder.AppendEncoded({rest.substr(data[0]), rest.substr(0, data[0])});
  }
  const Result<EncodedVariant> variant = encoder.Finish();
  if (!variant.ok()) return 0;
  const std::string json = variant->ToJson().ValueOrDie();

  encoder.AppendJson(json);
  if (data[0] == 0 && !encoder.Finish().ValueOrDie().Check().ok()) std::abort();
  return 0;
}
