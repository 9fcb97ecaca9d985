#pragma once

#include <arrow/io/type_fwd.h>

#include "format/file_reader.h"

namespace headrace {

/// Streams canonical arrays, with the requested columns of one stripe in memory at a time.
///
/// It is decoded here because Arrow's adapter gives every timestamp in nanoseconds, which hold only
/// the years 1677 to 2262, and cuts CHAR values.
Result<FileRows> OpenOrc(std::shared_ptr<arrow::io::RandomAccessFile> file, ReadRequest request);

struct ForeignOrcRows {
  FileRows rows;
  int64_t row_count;
  bool has_far_timestamps;
};

/// As OpenOrc, for all columns of a file that belongs to no table. The values are left for the
/// caller to check, who can then set a bad row aside. A timestamp has nanoseconds, or microseconds
/// if its leaf has a value outside the years 1677 to 2262.
///
/// Spark stores instants as ORC's plain timestamps. With `marks_instants` those get a zone.
Result<ForeignOrcRows> OpenForeignOrc(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                      bool marks_instants);

/// Empty if the file's user metadata has no such entry.
Result<std::string> OrcFooterEntry(const std::shared_ptr<arrow::io::RandomAccessFile>& file,
                                   const std::string& key);

}  // namespace headrace
