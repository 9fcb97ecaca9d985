// What the judge of an edit and its editors say to each other.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "columns/conform.h"
#include "encoding/bitmap.h"
#include "read/file_group.h"
#include "types/fields.h"

namespace headrace {

/// Positions of rows, which rise.
using Positions = std::vector<int64_t>;

/// Rows of a group that follow each other, as a sparse batch.
struct ScannedRows {
  /// The rows at those positions.
  Result<BatchPtr> At(std::span<const int64_t> positions) const;

  BatchPtr rows = nullptr;  ///< Null at the end of a scan.
  int64_t first = 0;        ///< The position of the first row.
  const FileGroup* group = nullptr;
  const Bitmap* deleted = nullptr;  ///< The positions that are deleted already. May be null.
};

/// New values for some columns of some rows.
struct Patch {
  Positions positions;
  BatchPtr values;  ///< A sparse batch, with a row for each position.
};

/// What becomes of some rows. No row has two fates.
struct RowFates {
  Positions Updated() const;

  /// The rows that are updated or deleted.
  Positions Touched() const;

  Positions deleted = {};
  std::vector<Patch> patches = {};
};

/// Adds `more` to `all`, so that they still rise.
void AddPositions(std::span<const int64_t> more, Positions& all);

/// Applies the parts of the patches that are for `rows`, which count from the position `first`.
BatchPtr WithPatches(BatchPtr rows, int64_t first, std::span<const Patch> patches);

/// The rows in which two batches of the same length have different keys.
Positions RowsThatDiffer(const arrow::RecordBatch& one, const arrow::RecordBatch& other,
                         const KeyColumns& key);

}  // namespace headrace
