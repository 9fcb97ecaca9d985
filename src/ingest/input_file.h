#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <arrow/io/type_fwd.h>
#include <arrow/record_batch.h>

#include "headrace/schema.h"

namespace headrace {

/// The rows of a user's file. Its errors count rows from 1, and leave naming the file to the
/// caller.
class InputRows : public arrow::RecordBatchReader {
 public:
  /// How much of the file has been read, from 0 to 1.
  virtual double fraction_read() const = 0;
};

/// A local file to be loaded.
struct InputFile {
  enum class Kind : uint8_t { kCsv, kParquet, kFolderOfBlobs };

  /// Tells Parquet by its first bytes, and CSV by its extension.
  static Result<InputFile> Find(const std::string& path);

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenBytes() const;

  /// Text is parsed by the types of `table`. Other formats come in their own.
  Result<std::shared_ptr<InputRows>> OpenRows(const Schema& table) const;

  std::string path;
  Kind kind = Kind::kCsv;
  int64_t size_bytes = 0;
};

}  // namespace headrace
