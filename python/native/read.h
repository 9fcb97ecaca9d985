// What the bindings of reads share.
#pragma once

#include <optional>

#include <headrace/read.h>

#include "native/bindings.h"

namespace headrace::python {

/// A ReadPoint that Python holds as an object of its own.
struct BoundPoint {
  ReadPoint point;
};

inline std::optional<ReadPoint> PointOf(const std::optional<BoundPoint>& bound) {
  return bound ? std::optional(bound->point) : std::nullopt;
}

}  // namespace headrace::python
