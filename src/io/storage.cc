#include "io/storage.h"

#include <algorithm>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "base/error.h"
#include "base/ids.h"

namespace headrace {

Result<std::shared_ptr<arrow::Buffer>> Storage::ReadAll(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const auto file, Open(path));
  ARROW_ASSIGN_OR_RAISE(const int64_t size_bytes, Annotate(file->GetSize(), path));
  return Annotate(file->Read(size_bytes), path);
}

Status CopyStream(arrow::io::InputStream& source, arrow::io::OutputStream& sink) {
  constexpr int64_t kPieceBytes = int64_t{4} << 20;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const auto piece, source.Read(kPieceBytes));
    if (piece->size() == 0) return Status::OK();
    ARROW_RETURN_NOT_OK(sink.Write(piece));
  }
}

std::string TemporaryPathFor(const std::string& path) {
  return Format("{}/.{}.{}.tmp", ParentOf(path), FileNameOf(path), RandomUuid());
}

std::string ParentOf(std::string_view path) {
  return std::string(path.substr(0, std::max<size_t>(path.rfind('/'), 1)));
}

}  // namespace headrace
