// The forms of a blob value. Numbers are little-endian.
//
//   descriptor   02 "CSEDBOLB", int32 size and bytes of the URI, int64 offset, int64 length
//   version 1    01, then the same without the magic
//   frame        01 "MRFOEDIV", the same, then int64 frame, keyframe index offset and length
//   content      any other bytes
//
// What the caller has said to be content or a descriptor reaches a writer in the same Arrow column
// as bytes from anywhere. So it is sealed, under a key that each process draws for itself:
//
//   sealed       00 "CSEDBOLB", 'c' for content, 'd' for a descriptor or 'p' for a cell's path,
//                8 bytes of keyed hash, and the content, descriptor or path
//
// No Paimon takes that for a valid value, and a seal is never stored. Nobody outside the process
// can make one, and one that gets out, say in a message, fits no other bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <arrow/type_fwd.h>

#include "columns/array_values.h"
#include "headrace/blob_descriptor.h"
#include "headrace/types.h"
#include "headrace/value.h"

namespace headrace {

/// The content of a blob value, or nothing if it is or looks like a descriptor.
std::optional<std::string_view> ContentOf(std::string_view value);

/// The serialized descriptor in a value that BlobOfSource made, or nothing for any other bytes.
std::optional<std::string_view> SealedDescriptorOf(std::string_view value);

/// The value for a file or URL that the data names, and the caller has not vouched for. It is read
/// only under `headrace.blob-sources`, and is never taken for content.
std::string BlobOfCellPath(std::string_view path);
/// The path in such a value, or nothing for any other bytes.
std::optional<std::string_view> CellPathOf(std::string_view value);

/// A descriptor, sealed or not, as it is stored.
inline std::string_view WithoutSeal(std::string_view value) {
  return SealedDescriptorOf(value).value_or(value);
}

/// The blobs that are not null among those rows of a canonical array, at any depth.
PodVector<std::string_view> BlobsIn(const arrow::ArrayData& array, const DataType& type, Run rows);

bool HasDescriptor(const arrow::ArrayData& array, const DataType& type, Run rows);
/// Whether any bytes in a row or cell look like a descriptor. It knows no types, so it looks at all
/// binary values.
bool HasDescriptor(const Value& value);

/// As ZeroOf, for a column of a normal file, where a BLOB is a descriptor.
Value StoredZeroOf(const DataType& type);

}  // namespace headrace
