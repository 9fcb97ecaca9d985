// What bounds the memory that text can take. docs/files.md states these.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/error.h"

namespace headrace {

inline constexpr size_t kMaxRecordBytes = size_t{256} << 20;

/// The most values in a record. Each field that it leaves out counts as a null, at any depth.
inline constexpr int64_t kMaxRecordValues = 10'000'000;

/// The most columns, counting the fields of nested rows.
inline constexpr size_t kMaxInputColumns = 10'000;

/// The most bytes in the names of all new columns. A field counts with the names around it, as data
/// files spell it.
inline constexpr size_t kMaxInputNameBytes = size_t{4} << 20;

/// The text that a sheet is copied to may be this many times as large as its file, and may always
/// have the second size. A small file can use one long string in millions of cells.
inline constexpr int64_t kMaxSheetGrowth = 200;
inline constexpr int64_t kAlwaysAllowedSheetBytes = int64_t{64} << 20;

inline Status TooManyColumns() {
  return Error(ErrorKind::kUnsupported,
               "there are more than {} columns and nested fields, or over {} MiB of their names; "
               "create the table first, with a MAP or STRING for objects of many keys",
               kMaxInputColumns, kMaxInputNameBytes >> 20);
}

}  // namespace headrace
