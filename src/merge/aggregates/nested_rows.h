#pragma once

#include "merge/aggregates/combiner.h"
#include "options/merge_options.h"

namespace headrace {

/// `nested_update` and `nested_partial_update`, which take an array for a table of its own. The
/// type of `field` is an ARRAY of ROWs.
Result<CombinerPtr> MakeNestedUpdate(const DataField& field, const AggregateOptions& options);
Result<CombinerPtr> MakeNestedPartialUpdate(const DataField& field,
                                            const AggregateOptions& options);

}  // namespace headrace
