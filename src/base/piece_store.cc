#include "base/piece_store.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>

#include <arrow/buffer.h>

#include "base/memory.h"

namespace headrace {
namespace {

// Memory straight from the kernel. On the allocator's, the advice would outlast the block.
class HugePageBlock final : public arrow::MutableBuffer {
 public:
  explicit HugePageBlock(size_t size_bytes)
      : MutableBuffer(Map(size_bytes), static_cast<int64_t>(size_bytes)) {}
  HugePageBlock(const HugePageBlock&) = delete;
  HugePageBlock& operator=(const HugePageBlock&) = delete;
  ~HugePageBlock() override { ::munmap(mutable_data(), size()); }

 private:
  static uint8_t* Map(size_t size_bytes) {
    void* start =
        ::mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    ::madvise(start, size_bytes, MADV_HUGEPAGE);  // If that is refused, small pages will do.
    return static_cast<uint8_t*>(start);
  }
};

std::shared_ptr<arrow::Buffer> PoolBlock(size_t size_bytes) {
  auto block = arrow::AllocateBuffer(static_cast<int64_t>(size_bytes), DataPool());
  if (!block.ok()) throw std::bad_alloc();
  return *std::move(block);
}

}  // namespace

std::span<char> PieceStore::Keep(std::shared_ptr<arrow::Buffer> block) {
  block_bytes_ += block->size();
  return blocks_.emplace_back(std::move(block))->mutable_span_as<char>();
}

// What is wasted stays under about an eighth of what is kept: the unused end of each block, and the
// rest of the last huge page.
std::span<char> PieceStore::Allocate(size_t size_bytes) {
  constexpr size_t kHugeBlockBytes = size_t{16} << 20;
  constexpr size_t kMinBlockBytes = 512;
  constexpr size_t kMaxBlockBytes = size_t{64} << 10;
  constexpr size_t kMinPiecesInBlock = 8;

  if (size_bytes > free_.size()) {
    const bool is_large = block_bytes_ > kHugeBlockBytes;
    const size_t block_bytes =
        is_large ? kHugeBlockBytes : std::clamp(block_bytes_ / 8, kMinBlockBytes, kMaxBlockBytes);
    if (size_bytes > block_bytes / kMinPiecesInBlock) return Keep(PoolBlock(size_bytes));
    free_ = Keep(is_large ? std::make_shared<HugePageBlock>(block_bytes) : PoolBlock(block_bytes));
  }
  return std::exchange(free_, free_.subspan(size_bytes)).first(size_bytes);
}

}  // namespace headrace
