// The one place that tells data file formats apart.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "format/file_writer.h"
#include "headrace/schema.h"
#include "io/environment.h"

namespace headrace {

/// A format, set up for the columns and options of one table. Thread-safe.
class FileFormat {
 public:
  virtual ~FileFormat() = default;

  /// How its files' names end, such as ".parquet".
  virtual std::string suffix() const = 0;

  /// The format must outlive the writer.
  virtual std::unique_ptr<FileWriter> NewWriter(std::string path) const = 0;
};

/// The format that `file.format` names.
Result<std::unique_ptr<FileFormat>> MakeFileFormat(const Schema& schema,
                                                   const Environment& environment);

/// Streams the named columns of a data file, in any order and in the file's own Arrow types. Those
/// that the file lacks are left out. The file's extension decides its format.
Result<std::shared_ptr<arrow::RecordBatchReader>> OpenDataFile(
    Storage& storage, const std::string& path, const std::vector<std::string>& columns);

}  // namespace headrace
