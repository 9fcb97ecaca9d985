#include "io/storage.h"

#include <algorithm>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "base/error.h"

namespace headrace {

Result<std::shared_ptr<arrow::Buffer>> Storage::ReadAll(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const auto file, Open(path));
  ARROW_ASSIGN_OR_RAISE(const int64_t size_bytes, Annotate(file->GetSize(), path));
  return Annotate(file->Read(size_bytes), path);
}

std::string ParentOf(std::string_view path) {
  return std::string(path.substr(0, std::max<size_t>(path.rfind('/'), 1)));
}

}  // namespace headrace
