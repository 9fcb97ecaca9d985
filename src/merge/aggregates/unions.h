#pragma once

#include "headrace/sketch_plugin.h"
#include "merge/aggregates/combiner.h"

namespace headrace {

/// `rbm32` and `rbm64`, which unite serialized Roaring bitmaps.
CombinerPtr MakeBitmap32Union();
CombinerPtr MakeBitmap64Union();

/// `hll_sketch` and `theta_sketch`. The plugin is not needed until there are values.
CombinerPtr MakeSketchUnion(SketchKind kind);

}  // namespace headrace
