#pragma once

#include <cstdint>

#include "base/pod_vector.h"
#include "merge/normal_keys.h"

namespace headrace {

struct SortedKeys {
  /// The rows in the order of their keys. Those of one key are in their own order.
  PodVector<uint32_t> rows;
  /// Where each distinct key starts in `rows`, and where the last one ends.
  PodVector<uint32_t> key_starts;
};

/// A radix sort, whose time hardly depends on the order in which the keys come.
SortedKeys SortKeys(const NormalKeys& keys);

}  // namespace headrace
