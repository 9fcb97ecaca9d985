#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/type_fwd.h>

namespace headrace {

/// Memory for pieces that all live equally long, such as the pages of a row group.
/// Small ones are packed into blocks, since a buffer of its own costs a piece some 250 bytes, and
/// sparse columns make millions of them.
class PieceStore {
 public:
  /// The bytes are uninitialised, and last as long as the store. May throw std::bad_alloc.
  std::span<char> Allocate(size_t size_bytes);

  int64_t memory_bytes() const { return static_cast<int64_t>(block_bytes_); }

 private:
  std::span<char> NewBlock(size_t size_bytes);

  std::vector<std::shared_ptr<arrow::Buffer>> blocks_;
  size_t block_bytes_ = 0;
  std::span<char> free_;  // What is left of the block that pieces are packed into.
};

}  // namespace headrace
