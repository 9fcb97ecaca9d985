#pragma once

#include <optional>
#include <span>
#include <vector>

#include "maintenance/compaction/context.h"
#include "read/scan.h"

namespace headrace {

/// Files that are read together, with their manifest entries.
struct StoredGroup {
  /// A group of the same rows that has only the file at that index.
  StoredGroup Only(size_t file) const;

  FileGroup group;
  EntryViews entries;  ///< For each of the group's files.
};

/// What a snapshot has of one bucket, for those who replace some of its files.
struct StoredBucket {
  Bucket bucket;
  std::vector<StoredGroup> groups = {};  ///< Those that may match the filter, in reading order.
  BucketState all = {};
};

/// As SplitsOfEntries. The result points into `entries`.
Result<std::vector<StoredBucket>> StoredBucketsOf(const TableView& view,
                                                  const std::optional<Filter>& filter,
                                                  const std::vector<ManifestEntry>& entries,
                                                  const std::vector<IndexEntry>& indexes);

/// The range of the sequence numbers of some files, of which there must be one.
Run SequenceNumbersOf(const EntryViews& entries);

/// Gives new files the sequence numbers of those that they replace, and makes the commit keep them.
void TakeNumbersOf(const EntryViews& replaced, std::span<DataFileMeta> files);

/// Makes one change of the rewrites of a bucket's groups, and writes its deletion vectors.
Result<BucketCompaction> JoinRewrites(const CompactionContext& context, const StoredBucket& bucket,
                                      std::vector<BucketCompaction> rewrites);

}  // namespace headrace
