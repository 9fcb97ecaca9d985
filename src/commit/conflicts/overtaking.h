#pragma once

#include <set>

#include "metadata/bucket_change.h"

namespace headrace {

/// How later commits have overtaken the writers of a change, in ways that a rebase can mend.
struct Overtaking {
  bool empty() const { return conflict.ok(); }

  /// The first of them, as the error of a commit that is not rebased. It is all that is set if
  /// postponed records have come, which every rebase places first.
  Status conflict = {};
  /// Their records need new sequence numbers, and perhaps other buckets.
  std::set<const BucketChange*> to_rewrite = {};
  /// Their records may stay, but their hash index may lack the keys of others.
  std::set<const BucketChange*> to_reindex = {};
};

}  // namespace headrace
