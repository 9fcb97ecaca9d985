#pragma once

#include <cstdint>
#include <memory>

#include <arrow/type_fwd.h>

namespace headrace {

/// Some rows of an array: `count` in a row from `offset`, or those at `offset` plus each index.
struct Selection {
  int64_t offset = 0;
  int64_t count = 0;
  const uint32_t* indices = nullptr;

  int64_t operator[](int64_t i) const { return offset + (indices == nullptr ? i : indices[i]); }
};

/// A growing copy of selected rows of one canonical column. Arrow's builders would do, but append
/// a value at a time; this copies ranges whole and gathers in tight loops.
class ColumnBuffer {
 public:
  static std::unique_ptr<ColumnBuffer> Make(const std::shared_ptr<arrow::DataType>& type);

  virtual ~ColumnBuffer() = default;

  virtual void Append(const arrow::ArrayData& array, const Selection& rows) = 0;

  /// Hands the rows over. Nothing may be appended afterwards.
  virtual std::shared_ptr<arrow::ArrayData> Finish() = 0;

  /// What DataBytes would say of the rows.
  virtual int64_t data_bytes() const = 0;
  /// The memory that the rows take, with room to grow.
  virtual int64_t memory_bytes() const = 0;
};

}  // namespace headrace
