#pragma once

#include <cstdint>

#include "maintenance/compaction/context.h"

namespace headrace {

/// What a compaction makes of a keyed bucket.
enum class CompactionGoal : uint8_t {
  kFewRuns,         ///< The newest runs are merged, if there are too many.
  kEmptyLevelZero,  ///< As kFewRuns, but the runs at level 0 are merged in any case.
  kFewestRuns,      ///< All runs are merged.
  kRowsAlone,       ///< One run of just the rows that a reader sees. Deletes are forgotten.
};

/// Compacts a bucket with a primary key. A large file that needs no merge only changes its level.
Result<BucketCompaction> CompactRuns(const CompactionContext& context, const BucketState& bucket,
                                     CompactionGoal goal);

/// About what it takes to have a file of each sorted run open.
int64_t OpenBytesOfRuns(const CompactionContext& context, const EntryViews& files);

/// How many files CompactRuns would pick. Some of them may only change their level.
int64_t CountFilesToCompact(const CompactionContext& context, const BucketState& bucket,
                            CompactionGoal goal);

}  // namespace headrace
