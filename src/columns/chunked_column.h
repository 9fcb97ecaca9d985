#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "columns/layouts.h"

namespace headrace {

/// A canonical column in several arrays, from which rows can be taken in any order. It copies none
/// of the arrays.
class ChunkedColumn {
 public:
  void Append(ArrayPtr chunk);

  const std::vector<ArrayPtr>& chunks() const { return chunks_; }
  int64_t row_count() const { return starts_.back(); }

  /// The mean size of a row where the rows are largest. None takes more than 16 times that.
  int64_t row_bytes() const { return row_bytes_; }

  /// There must be some `rows`, and so few that their values fit one array.
  ArrayPtr Take(std::span<const uint32_t> rows) const;

 private:
  size_t ChunkOf(int64_t row) const;

  std::vector<ArrayPtr> chunks_;
  std::vector<int64_t> starts_ = {0};  // Of each chunk, and then the end of the last.
  int64_t row_bytes_ = 0;
};

}  // namespace headrace
