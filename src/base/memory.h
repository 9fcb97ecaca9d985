#pragma once

#include <arrow/type_fwd.h>

namespace headrace {

/// Where the buffers of the data path come from.
arrow::MemoryPool* DataPool();

}  // namespace headrace
