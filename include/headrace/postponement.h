#pragma once

#include <cstdint>

namespace headrace {

/// Where a writer puts the rows of a table with `bucket` = -2. Other tables disregard it.
enum class Postponement : uint8_t {
  /// In the postponed bucket, where they wait for a compaction.
  kAlways,
  /// As kNever, unless `postpone.batch-write-fixed-bucket` is false or a streaming job compacts.
  kAsConfigured,
  /// In real buckets, where they show at once.
  kNever,
};

}  // namespace headrace
