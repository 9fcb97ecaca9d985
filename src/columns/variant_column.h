#pragma once

#include <cstdint>

#include <arrow/type_fwd.h>

#include "base/pod_vector.h"
#include "columns/layouts.h"
#include "headrace/variant.h"

namespace headrace {

/// Gathers variants into an array of VARIANT's canonical type.
class VariantColumn {
 public:
  /// Fails with a CapacityError if one array cannot hold that much: try fewer rows.
  Status Append(const EncodedVariant& variant);
  void AppendNull();

  ArrayPtr Finish();

 private:
  struct Part {
    Part() { offsets.Push(0); }
    void Append(std::string_view added);
    ArrayPtr Finish(int64_t length);

    PodVector<int32_t> offsets;
    PodVector<char> bytes;
  };

  void AppendRow(const EncodedVariant& variant, bool is_valid);

  int64_t length_ = 0;
  ByteVector validity_;
  Part values_;
  Part metadata_;
};

/// The variants that `texts` hold as JSON, with a null for each null.
Result<ArrayPtr> VariantsOfJson(const arrow::StringArray& texts);

}  // namespace headrace
