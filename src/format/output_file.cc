#include "format/output_file.h"

#include <utility>

#include <arrow/io/interfaces.h>

#include "base/error.h"

namespace headrace {

OutputFile::OutputFile(std::shared_ptr<Storage> storage, std::string path)
    : storage_(std::move(storage)), path_(std::move(path)) {}

Status OutputFile::Append(const Emit& emit) {
  ARROW_RETURN_NOT_OK(error_);
  if (!file_) {
    ARROW_ASSIGN_OR_RAISE(NewFile created, CreatePendingFile(storage_, path_));
    file_.emplace(std::move(created));
  }
  error_ = CatchExceptions([&] {
    ARROW_RETURN_NOT_OK(emit(file_->stream));
    return file_->stream->Tell().Value(&size_bytes_);
  });
  return error_;
}

Status OutputFile::Finish(const Emit& emit) {
  if (file_ && !is_open()) return error_;
  ARROW_RETURN_NOT_OK(Append(emit));
  error_ = std::exchange(file_->stream, nullptr)->Close();
  return error_;
}

WrittenFile OutputFile::Take(int64_t row_count, std::vector<ColumnStats> stats) {
  return {std::move(file_.value().file), size_bytes_, row_count, std::move(stats)};
}

}  // namespace headrace
