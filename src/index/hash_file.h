// An index file of a dynamic bucket holds all hashes of the bucket's keys, as big-endian int32.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "base/pod_vector.h"
#include "metadata/index_manifest.h"
#include "metadata/table_context.h"

namespace headrace {

/// Turns a hash into the form in which a file has it, and back.
inline uint32_t SwapStoredHash(uint32_t hash) { return __builtin_bswap32(hash); }

/// Gives the hashes in a file from the `first` on, as they are stored, some at a time.
Status ForEachStoredHash(const TableContext& table, const List& partition, const IndexEntry& file,
                         int64_t first,
                         const std::function<Status(std::span<const uint32_t>)>& visit);

/// Reads all hashes in a file.
Result<PodVector<int32_t>> ReadHashIndex(const TableContext& table, const List& partition,
                                         const IndexEntry& file);

}  // namespace headrace
