// A row of the row format is a bitmap of its nulls, and then each other value:
//
//   numbers, dates, times   little-endian, at their own width
//   text and bytes          a varint size, and the bytes
//   DECIMAL                 the unscaled int64, or above 18 digits its big-endian bytes
//   timestamps              int64 milliseconds, and above 3 digits a varint of nanoseconds
//   ARRAY                   a varint count, and the elements as a row
//   MAP, MULTISET           the keys as an ARRAY, and the values as another
//   VECTOR                  a varint count, and the elements with no bitmap
//   VARIANT                 the bytes of its value, and those of its metadata
#pragma once

#include <cstdint>
#include <vector>

#include <arrow/type_fwd.h>

#include "base/pod_vector.h"
#include "headrace/types.h"

namespace headrace {

/// Appends one row of canonical columns.
void PutRowRecord(const arrow::ArrayDataVector& columns, const std::vector<DataField>& fields,
                  int64_t row, ByteVector& out);

}  // namespace headrace
