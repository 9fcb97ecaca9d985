// The table change that commits some messages, with all that it requires. Every argument must
// outlive the result.
#pragma once

#include <optional>

#include "metadata/partition_filter.h"
#include "metadata/prepared_change.h"

namespace headrace {

/// Adds the files of the messages to what the table has. Some may be those of updates and edits.
Result<TableChange> AppendOf(const TableContext& table, const PreparedChanges& messages);

/// Makes `change` require the key claims of the messages.
void RequireKeyClaims(const PreparedChanges& messages, TableChange& change);

/// Puts the files of the messages in the place of all others in the `replaced` partitions. `shown`
/// is the snapshot that the handle shows instead of the latest, if there is one.
TableChange OverwriteOf(const TableContext& table, const PreparedChanges& messages,
                        PartitionTest replaced, const std::optional<SnapshotFile>& shown);

/// The partitions that match `filter`.
PartitionTest PartitionsMatching(const TableContext& table, const PartitionFilter& filter);

/// The partitions that the messages have files for.
PartitionTest PartitionsOf(const TableContext& table, const PreparedChanges& messages);

BucketChanges FilesOf(const PreparedChanges& messages);

/// What is known of whether the files of the messages have been committed.
FilesAreNew NewnessOf(const PreparedChanges& messages);

}  // namespace headrace
