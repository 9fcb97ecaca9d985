// What is wrong with commit messages in themselves. None of this reads the table.
#pragma once

#include "metadata/prepared_change.h"

namespace headrace {

/// Refuses a message that was prepared for another table, or for another branch.
Status CheckBelongTo(const TableContext& table, const PreparedChanges& messages);

/// Refuses messages that cannot be in one snapshot of that operation, whatever the table holds.
Status CheckFitTogether(const PreparedChanges& messages, Operation operation);

/// A bucket takes one writer. So does a partition of dynamic buckets, unless its writers are the
/// shards of one write, and so does a whole table whose keys cross partitions. Returns the files of
/// a writer that breaks this rule, or null.
const BucketChange* FindSecondWriter(const PreparedChanges& messages);

/// Whether the message adds records whose sequence numbers or places depend on the other records.
bool NeedsBucketToItself(const PreparedChange& message);

/// Whether the message is for a dynamic bucket.
bool HasDynamicBucket(const PreparedChange& message);

}  // namespace headrace
