#pragma once

#include "merge/aggregates/combiner.h"
#include "options/merge_options.h"

namespace headrace {

/// `listagg`, which joins text and passes over any that is blank.
CombinerPtr MakeListAgg(const AggregateOptions& options);

}  // namespace headrace
