// The forms of a blob value. Numbers are little-endian.
//
//   descriptor   02 "CSEDBOLB", int32 size and bytes of the URI, int64 offset, int64 length
//   version 1    01, then the same without the magic
//   frame        01 "MRFOEDIV", the same, then int64 frame, keyframe index offset and length
//   content      any other bytes
//
// Content that starts like a descriptor is passed to a writer behind 00 "CSEDBOLB", which is no
// valid value to any Paimon. That prefix is never stored.
#pragma once

#include <optional>
#include <string_view>

#include <arrow/type_fwd.h>

#include "headrace/blob.h"
#include "headrace/types.h"
#include "headrace/value.h"
#include "types/array_values.h"

namespace headrace {

/// The content of a blob value, or nothing if it is a descriptor.
std::optional<std::string_view> ContentOf(std::string_view value);

/// The blobs that are not null among those rows of a canonical array, at any depth.
PodVector<std::string_view> BlobsIn(const arrow::ArrayData& array, const DataType& type, Run rows);

bool HasDescriptor(const arrow::ArrayData& array, const DataType& type, Run rows);
/// Of any bytes in a row or cell, since it knows no types.
bool HasDescriptor(const Value& value);

}  // namespace headrace
