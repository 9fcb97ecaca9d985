#include "io/pending_file.h"

#include <arrow/io/interfaces.h>

namespace headrace {

Result<NewFile> CreatePendingFile(const std::shared_ptr<Storage>& storage, std::string path) {
  ARROW_ASSIGN_OR_RAISE(auto stream, storage->Create(path));
  return NewFile{PendingFile(storage, std::move(path)), std::move(stream)};
}

}  // namespace headrace
