#include "base/memory.h"

#include <cstdlib>

#include <arrow/memory_pool.h>

namespace headrace {

// Buffers are made on one thread and freed on another. Arrow's default, mimalloc, is slow to reuse
// those, and a writer then takes nearly twice its budget.
arrow::MemoryPool* DataPool() {
  static arrow::MemoryPool* const kPool = [] {
    arrow::MemoryPool* pool = nullptr;
    const bool user_chose = std::getenv("ARROW_DEFAULT_MEMORY_POOL") != nullptr;
    return !user_chose && arrow::jemalloc_memory_pool(&pool).ok() ? pool
                                                                  : arrow::default_memory_pool();
  }();
  return kPool;
}

}  // namespace headrace
