#include "format/file_format.h"

#include "base/error.h"
#include "format/parquet/reader.h"
#include "format/parquet/writer.h"
#include "types/options.h"

namespace headrace {

Result<std::unique_ptr<FileFormat>> MakeFileFormat(const Schema& schema,
                                                   const Environment& environment) {
  const std::string name = OptionReader(schema.options).Text("file.format");
  if (AsciiLower(name) == "parquet") return MakeParquetFormat(schema, environment);
  return Error(ErrorKind::kUnsupported, "option 'file.format' = {} is not supported; use 'parquet'",
               Quote(name));
}

Result<std::shared_ptr<arrow::RecordBatchReader>> OpenDataFile(
    Storage& storage, const std::string& path, const std::vector<std::string>& columns) {
  if (!path.ends_with(".parquet")) {
    return Error(ErrorKind::kUnsupported, "{}: only Parquet data files can be read", path);
  }
  ARROW_ASSIGN_OR_RAISE(const auto file, storage.Open(path));
  return Blame(OpenParquet(file, &columns), ErrorKind::kCorruptTable, path);
}

}  // namespace headrace
