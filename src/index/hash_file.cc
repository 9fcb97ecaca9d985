#include "index/hash_file.h"

#include <algorithm>

#include <arrow/io/interfaces.h>

#include "base/error.h"
#include "metadata/stored_paths.h"

namespace headrace {

Status ForEachStoredHash(const TableContext& table, const List& partition, const IndexEntry& file,
                         int64_t first,
                         const std::function<Status(std::span<const uint32_t>)>& visit) {
  ARROW_ASSIGN_OR_RAISE(const std::string path,
                        ResolveStoredPath(table, table.IndexPath(partition, file)));
  const auto damage = [&] {
    return Error(ErrorKind::kCorruptTable, "{} is not the hash index that its manifest describes",
                 path);
  };
  ARROW_ASSIGN_OR_RAISE(const auto input, table.storage().Open(path));
  ARROW_ASSIGN_OR_RAISE(const int64_t size_bytes, input->GetSize());
  if (size_bytes % 4 != 0 || size_bytes / 4 != file.row_count || file.bucket < 0 ||
      file.bucket > kMaxDynamicBuckets)
    return damage();

  // A local read should stay in the processor's cache, and a remote one be worth its request.
  const int64_t hashes_at_once = IsLocal(path) ? int64_t{1} << 16 : int64_t{1} << 21;
  PodVector<uint32_t> hashes;
  for (; first < file.row_count; first += hashes_at_once) {
    const int64_t count = std::min(hashes_at_once, file.row_count - first);
    hashes.Truncate(0);
    ARROW_ASSIGN_OR_RAISE(const int64_t read_bytes,
                          input->ReadAt(4 * first, 4 * count, hashes.Extend(count)));
    if (read_bytes != 4 * count) return damage();
    ARROW_RETURN_NOT_OK(visit(hashes.span()));
  }
  return Status::OK();
}

Result<PodVector<int32_t>> ReadHashIndex(const TableContext& table, const List& partition,
                                         const IndexEntry& file) {
  PodVector<int32_t> hashes;
  ARROW_RETURN_NOT_OK(
      ForEachStoredHash(table, partition, file, 0, [&](std::span<const uint32_t> stored) {
        for (const uint32_t hash : stored) hashes.Push(static_cast<int32_t>(SwapStoredHash(hash)));
        return Status::OK();
      }));
  return hashes;
}

}  // namespace headrace
