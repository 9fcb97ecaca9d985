#pragma once

#include <map>

#include "read/record_scan.h"

namespace headrace {

/// What one real bucket of a postponed partition has, or would have once its records are placed.
struct BucketWithPostponed {
  FileGroup section;
  /// As RecordScan takes them, and newer than any record of `section`. Null if there are none.
  BatchPtr postponed = nullptr;
};

/// Reads the postponed files of a group that is a whole partition, and deals their records out to
/// its real buckets. All of those records are then in memory.
Result<std::map<int32_t, BucketWithPostponed>> DealPostponedRecords(const RecordReader& reader,
                                                                    const FileGroup& partition);

}  // namespace headrace
