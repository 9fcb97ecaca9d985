#pragma once

#include "merge/aggregates/combiner.h"
#include "options/merge_options.h"

namespace headrace {

/// `collect`, which joins arrays.
CombinerPtr MakeCollect(const AggregateOptions& options);

}  // namespace headrace
