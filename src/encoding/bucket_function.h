#pragma once

#include <cstdint>
#include <string_view>

#include <arrow/type_fwd.h>

#include "base/bytes.h"
#include "base/pod_vector.h"
#include "headrace/schema.h"
#include "options/layout_options.h"
#include "types/fields.h"

namespace headrace {

/// MurmurHash3 (x86, 32 bits, seed 42) of a binary row, whose size is a multiple of 4.
int32_t HashBinaryRow(std::string_view row);

/// Puts rows in the buckets where Java's readers look for them.
class BucketFunction {
 public:
  /// Refuses a bucket key that Java refuses.
  static Result<BucketFunction> Make(const Schema& schema, const BucketOptions& options);

  /// The option `bucket`. It is -1 if buckets are dynamic, or if the table is bucket-unaware and
  /// has all rows in bucket 0.
  int32_t bucket_count() const { return bucket_count_; }

  /// Whether a hash index places the keys.
  bool is_dynamic() const { return bucket_count_ == -1 && !key_.fields.empty(); }

  /// The bucket of each row of a canonical batch. With dynamic buckets it gives the hash of each
  /// row's key instead.
  PodVector<int32_t> BucketsOf(const arrow::RecordBatch& batch) const;
  /// For partitions that differ in their bucket counts: a number for each row, from which BucketOf
  /// gives its bucket among any positive count.
  PodVector<int64_t> CodesOf(const arrow::RecordBatch& batch) const;
  static int32_t BucketOf(int64_t code, int32_t count) {
    return static_cast<int32_t>(FloorMod(code, count));
  }

 private:
  using Kind = BucketOptions::Function;

  Status CheckKey(const Schema& schema) const;

  Kind kind_ = Kind::kMurmur;
  int32_t bucket_count_ = -1;
  KeyColumns key_;
};

}  // namespace headrace
