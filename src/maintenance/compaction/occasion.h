// Why a compaction runs, and what that asks of each bucket.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "commit/committer.h"
#include "maintenance/compaction/bucket_compaction.h"
#include "maintenance/compaction/compaction.h"
#include "maintenance/compaction/context.h"

namespace headrace {

using BucketPlace = std::pair<std::string, int32_t>;  ///< A partition's row, and a bucket.

/// What a compaction is for.
struct Occasion {
  /// The caller asked for the compaction: every bucket is merged down to its rows.
  bool is_asked_for = false;
  /// What the caller has asked for, if anything. With `only_if_due`, every bucket counts as
  /// written.
  CompactOptions options = {};
  /// The buckets are compacted already, and now their blobs are to be repacked.
  bool repacks = false;
  /// Otherwise it follows the commit of this identifier.
  int64_t identifier = kBatchIdentifier;
  /// The highest sequence number that the commit added to each bucket. Those buckets are compacted
  /// if they are due. If there are none, only those buckets are compacted whose readers need it.
  std::map<BucketPlace, int64_t> written = {};
  /// An earlier attempt has lost its race, and the winner may have done the work.
  bool is_retry = false;
  /// The commit that it follows, until the first attempt has started from there.
  std::optional<Snapshot> committed = {};
};

/// Java's readers know a full compaction by such an identifier.
bool IsFullCompactionDue(const CompactionOptions& options, int64_t identifier);

/// A stream's full compaction also takes the buckets of its commits since the last one.
bool CatchesUp(const CompactionOptions& options, int64_t identifier);

/// Nothing if the bucket is to be left as it is.
std::optional<CompactionGoal> GoalFor(const CompactionContext& context, const EntryViews& files,
                                      const Occasion& occasion);

/// The live files of the buckets that the occasion is for.
Result<std::vector<ManifestEntry>> FilesInScope(const CompactionContext& context,
                                                const Occasion& occasion);

}  // namespace headrace
