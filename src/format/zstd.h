#pragma once

#include <string_view>

#include "base/pod_vector.h"
#include "headrace/error.h"

namespace headrace {

/// Appends `bytes` to `out` as one zstd frame. Thread-safe.
///
/// Arrow's codec sets up a context for each call, which costs as much as compressing a short page.
/// Here contexts are used again.
Status CompressWithZstd(std::string_view bytes, int level, ByteVector& out);

}  // namespace headrace
