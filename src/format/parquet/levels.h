#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <arrow/type_fwd.h>

#include "base/pod_vector.h"
#include "columns/array_values.h"
#include "format/parquet/layout.h"

namespace headrace {

/// Rows of one leaf as Parquet sees them: a pair of levels for every value, null and empty list,
/// and where in the leaf's array the values are.
struct Levels {
  /// Rows that are all null, outside any list.
  static Levels OfNulls(const Leaf& leaf, uint8_t definition, int64_t row_count);

  int64_t count = 0;
  int64_t value_count = 0;
  ByteVector bytes = {};  ///< Both kinds of levels, as a version 1 data page begins with them.
  PodVector<Run> values = {};
  /// If the values are run-end encoded, how often each comes in a row. Otherwise empty.
  PodVector<uint32_t> repeats = {};
};

/// The arrays of a batch that lead down to one leaf. They are canonical, with two exceptions that
/// make sparse data cheap: one outside any list may be packed, and numbers in a list may be
/// run-end encoded if none is null.
class LeafView {
 public:
  /// Both must outlive the view.
  LeafView(const arrow::RecordBatch& batch, const Leaf& leaf);

  const arrow::ArrayData& values() const;

  /// About how many bytes these rows have in this leaf, before encoding.
  int64_t BytesOf(Run rows) const;

  /// The definition level of every row, if all are null at one node that is outside any list.
  std::optional<uint8_t> LevelOfNulls() const;

  Levels Flatten(Run rows) const;

 private:
  class Flattener;

  struct Node {
    const arrow::ArrayData* array;   // Has the node's nulls.
    const arrow::ArrayData* values;  // The same array, unless that is packed.
    bool nullable;
    const uint8_t* validity;      // Null if no visited position is null.
    const int32_t* list_offsets;  // Set for a list or map.
    int64_t list_size;            // Set for a fixed-size list.

    bool is_packed() const { return array != values; }
    bool is_list() const { return list_offsets != nullptr || list_size > 0; }
    // Where the children of a position in `values` start in the next node.
    int64_t ChildPosition(int64_t position) const;
  };

  const Leaf* leaf_;
  std::vector<Node> nodes_;
};

}  // namespace headrace
