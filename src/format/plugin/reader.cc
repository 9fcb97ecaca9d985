#include "format/plugin/reader.h"

#include <utility>

#include <arrow/io/file.h>
#include <arrow/util/io_util.h>

#include "base/error.h"
#include "io/storage.h"

namespace headrace {

Result<FileRows> ReadWithPlugin(FormatPlugin& plugin, arrow::io::RandomAccessFile& file,
                                const std::string& path, std::vector<std::string> columns) {
  if (IsLocal(path)) return plugin.ReadFile({path, std::move(columns)});
  struct Copy {
    std::unique_ptr<arrow::internal::TemporaryDir> directory;
    FileRows rows;
  };
  const auto copy = std::make_shared<Copy>();
  ARROW_ASSIGN_OR_RAISE(copy->directory, arrow::internal::TemporaryDir::Make("headrace-"));
  const std::string local = copy->directory->path().ToString().append(FileNameOf(path));
  ARROW_ASSIGN_OR_RAISE(const auto sink, arrow::io::FileOutputStream::Open(local));
  Status copied = CopyStream(file, *sink);
  copied &= sink->Close();
  ARROW_RETURN_NOT_OK(Blame(copied, ErrorKind::kStorage, "cannot copy " + path));
  ARROW_ASSIGN_OR_RAISE(copy->rows, plugin.ReadFile({local, std::move(columns)}));
  return FileRows(copy, copy->rows.get());
}

}  // namespace headrace
