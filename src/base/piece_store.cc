#include "base/piece_store.h"

#include <algorithm>
#include <new>
#include <utility>

#include <arrow/buffer.h>

#include "base/memory.h"

namespace headrace {

// What is wasted at the ends of blocks stays under about an eighth of what is kept.
std::span<char> PieceStore::Allocate(size_t size_bytes) {
  constexpr size_t kMinBlockBytes = 512;
  constexpr size_t kMaxBlockBytes = size_t{64} << 10;
  constexpr size_t kMinPiecesInBlock = 8;
  if (size_bytes > free_.size()) {
    const size_t block_bytes = std::clamp(block_bytes_ / 8, kMinBlockBytes, kMaxBlockBytes);
    if (size_bytes > block_bytes / kMinPiecesInBlock) return NewBlock(size_bytes);
    free_ = NewBlock(block_bytes);
  }
  return std::exchange(free_, free_.subspan(size_bytes)).first(size_bytes);
}

std::span<char> PieceStore::NewBlock(size_t size_bytes) {
  auto block = arrow::AllocateBuffer(static_cast<int64_t>(size_bytes), DataPool());
  if (!block.ok()) throw std::bad_alloc();
  block_bytes_ += size_bytes;
  return blocks_.emplace_back(*std::move(block))->mutable_span_as<char>();
}

}  // namespace headrace
