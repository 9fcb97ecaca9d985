#pragma once

#include "merge/aggregates/combiner.h"
#include "options/merge_options.h"

namespace headrace {

/// `merge_map`, in which a key has its last value.
CombinerPtr MakeMergeMap();

/// `merge_map_with_keytime`, in which a key has the row with the highest time. The type of `field`
/// is a MAP of ROWs.
Result<CombinerPtr> MakeMergeMapWithKeyTime(const DataField& field,
                                            const AggregateOptions& options);

}  // namespace headrace
