#include "operations/edit/row_fates.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/pod_vector.h"
#include "columns/keep_rows.h"
#include "columns/sparse_rows.h"
#include "merge/normal_keys.h"

namespace headrace {

Result<BatchPtr> ScannedRows::At(std::span<const int64_t> positions) const {
  if (!positions.empty() && positions.back() - positions[0] + 1 == std::ssize(positions))
    return rows->Slice(positions[0] - first, std::ssize(positions));
  PodVector<int64_t> offsets;
  for (const int64_t position : positions) offsets.Push(position - first);
  return TakeBatchRows(*rows, std::move(offsets));
}

Positions RowFates::Updated() const {
  Positions all;
  for (const Patch& patch : patches) AddPositions(patch.positions, all);
  return all;
}

Positions RowFates::Touched() const {
  Positions all = Updated();
  AddPositions(deleted, all);
  return all;
}

void AddPositions(std::span<const int64_t> more, Positions& all) {
  const auto middle = all.insert(all.end(), more.begin(), more.end());
  std::ranges::inplace_merge(all, middle);
}

BatchPtr WithPatches(BatchPtr rows, int64_t first, std::span<const Patch> patches) {
  for (const Patch& patch : patches) {
    const auto begin = std::ranges::lower_bound(patch.positions, first);
    const auto end = std::ranges::lower_bound(patch.positions, first + rows->num_rows());
    rows = PatchedRows(rows, first, {begin, end},
                       *patch.values->Slice(begin - patch.positions.begin(), end - begin));
  }
  return rows;
}

Positions RowsThatDiffer(const arrow::RecordBatch& one, const arrow::RecordBatch& other,
                         const KeyColumns& key) {
  const NormalKeys of_one(one, key);
  const NormalKeys of_other(other, key);
  Positions rows;
  for (int64_t row = 0; row < one.num_rows(); ++row) {
    if (of_one[row] != of_other[row]) rows.push_back(row);
  }
  return rows;
}

}  // namespace headrace
