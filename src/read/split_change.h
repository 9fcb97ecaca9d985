// How the files of a split make changes, rather than rows.
#pragma once

#include <cstdint>
#include <vector>

#include "headrace/row_kind.h"
#include "read/file_group.h"

namespace headrace {

/// A set of row kinds. By default it has all four.
struct RowKindSet {
  static RowKindSet Only(RowKind kind) { return {BitOf(kind)}; }
  static RowKindSet Additions() {
    return {static_cast<uint8_t>(BitOf(RowKind::kInsert) | BitOf(RowKind::kUpdateAfter))};
  }
  static uint8_t BitOf(RowKind kind) { return static_cast<uint8_t>(1 << static_cast<int>(kind)); }

  bool Has(RowKind kind) const { return (bits & BitOf(kind)) != 0; }
  bool empty() const { return bits == 0; }
  void Remove(RowKind kind) { bits &= static_cast<uint8_t>(~BitOf(kind)); }
  RowKindSet operator&(RowKindSet other) const { return {static_cast<uint8_t>(bits & other.bits)}; }

  uint8_t bits = 0b1111;
};

/// What a split does with its own groups, and with the `others` that it compares them to.
struct SplitChange {
  enum class Form : uint8_t {
    /// Each group is one file of a keyed table, whose records are given as they are.
    kRecords,
    /// The groups are sections of a bucket, and the others are those that it had before.
    kByKey,
    /// Each group has the same rows as the other at its position had before. Rows differ in whether
    /// they are deleted and, with data evolution, in their values.
    kByPosition,
    /// `-D` for the rows of the groups, less each that the others have too.
    kRemoved,
    /// `+I` for the same rows.
    kAdded,
  };

  Form form = Form::kRecords;
  RowKindSet kinds = {};  ///< Changes of any other kind are left out.
  std::vector<FileGroup> others = {};
};

}  // namespace headrace
