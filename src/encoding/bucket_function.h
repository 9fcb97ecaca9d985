#pragma once

#include <cstdint>
#include <string_view>

#include <arrow/type_fwd.h>

#include "base/pod_vector.h"
#include "headrace/schema.h"
#include "types/table_schema.h"

namespace headrace {

/// MurmurHash3 (x86, 32 bits, seed 42) of a binary row, whose size is a multiple of 4.
int32_t HashBinaryRow(std::string_view row);

/// Puts rows in the buckets where Java's readers look for them.
class BucketFunction {
 public:
  /// From `bucket`, `bucket-key` and `bucket-function.type`.
  static Result<BucketFunction> Make(const Schema& schema);

  /// -1 if the table is bucket-unaware; all its rows are in bucket 0.
  int32_t bucket_count() const { return bucket_count_; }

  /// The bucket of each row of a canonical batch.
  PodVector<int32_t> BucketsOf(const arrow::RecordBatch& batch) const;

 private:
  enum class Kind : uint8_t { kMurmur, kModulo, kHive };

  Status CheckKey(const Schema& schema) const;

  Kind kind_ = Kind::kMurmur;
  int32_t bucket_count_ = -1;
  KeyColumns key_;
};

}  // namespace headrace
