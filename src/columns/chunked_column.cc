#include "columns/chunked_column.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <arrow/array.h>

#include "columns/column_buffer.h"
#include "columns/data_size.h"

namespace headrace {

void ChunkedColumn::Append(ArrayPtr chunk) {
  constexpr int64_t kBlockRows = 16;
  const int64_t length = chunk->length();
  if (length == 0) return;
  for (int64_t begin = 0; begin < length; begin += kBlockRows) {
    const int64_t end = std::min(begin + kBlockRows, length);
    row_bytes_ = std::max(row_bytes_, DataBytes(*chunk->data(), begin, end) / (end - begin));
  }
  starts_.push_back(row_count() + length);
  chunks_.push_back(std::move(chunk));
}

size_t ChunkedColumn::ChunkOf(int64_t row) const {
  return std::ranges::upper_bound(starts_, row) - starts_.begin() - 1;
}

// It gathers from one chunk after another, and then puts the result in order.
ArrayPtr ChunkedColumn::Take(std::span<const uint32_t> rows) const {
  const size_t first = ChunkOf(rows[0]);
  const auto is_gap = [](uint32_t row, uint32_t next) { return next != row + 1; };
  if (std::cmp_less(rows.back(), starts_[first + 1]) &&
      std::ranges::adjacent_find(rows, is_gap) == rows.end())
    return chunks_[first]->Slice(rows[0] - starts_[first], std::ssize(rows));

  std::vector<uint32_t> chunk_numbers(rows.size());
  std::vector<uint32_t> next_places(chunks_.size() + 1);
  for (size_t i = 0; i < rows.size(); ++i) {
    chunk_numbers[i] = ChunkOf(rows[i]);
    ++next_places[chunk_numbers[i] + 1];
  }
  std::partial_sum(next_places.begin(), next_places.end(), next_places.begin());
  std::vector<uint32_t> places(rows.size());
  std::vector<uint32_t> by_chunk(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    places[i] = next_places[chunk_numbers[i]]++;
    by_chunk[places[i]] = rows[i] - starts_[chunk_numbers[i]];
  }
  const auto gathered = ColumnBuffer::Make(chunks_[0]->type());
  for (size_t chunk = 0, begin = 0; chunk < chunks_.size(); begin = next_places[chunk++]) {
    const auto count = static_cast<int64_t>(next_places[chunk] - begin);
    if (count > 0) gathered->Append(*chunks_[chunk]->data(), {0, count, &by_chunk[begin]});
  }
  if (std::ranges::is_sorted(places)) return arrow::MakeArray(gathered->Finish());
  const auto ordered = ColumnBuffer::Make(chunks_[0]->type());
  ordered->Append(*gathered->Finish(), {0, std::ssize(places), places.data()});
  return arrow::MakeArray(ordered->Finish());
}

}  // namespace headrace
