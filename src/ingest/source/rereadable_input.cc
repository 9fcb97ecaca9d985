#include "ingest/source/rereadable_input.h"

#include <unistd.h>

namespace headrace {

Result<std::shared_ptr<LocalFile>> RereadableInput::Open(bool is_last_pass,
                                                         const InterruptCheck& interrupt_check) {
  ARROW_RETURN_NOT_OK(failure_);
  if (copy_) return is_last_pass ? std::exchange(copy_, nullptr) : copy_;
  ARROW_ASSIGN_OR_RAISE(
      auto file, path_.path == "-" ? LocalFile::Of(STDIN_FILENO) : LocalFile::Open(path_.path));
  if (file->can_seek() || is_last_pass) return file;
  failure_ = LocalFile::Spool(*file->Read(interrupt_check)).Value(&copy_);
  ARROW_RETURN_NOT_OK(failure_);
  return copy_;
}

}  // namespace headrace
