#include "ingest/rejects.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include <arrow/io/file.h>

#include "base/error.h"
#include "io/system_error.h"

namespace headrace {
namespace {

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

Result<std::unique_ptr<Rejects>> Rejects::Create(const std::optional<std::string>& path,
                                                 bool appends) {
  if (!path) return nullptr;
  ARROW_ASSIGN_OR_RAISE(auto file, Blame(arrow::io::FileOutputStream::Open(*path, appends),
                                         ErrorKind::kStorage, "the rejects"));
  auto rejects = std::make_unique<Rejects>(*path, std::move(file));
  std::error_code code;
  if (std::filesystem::file_size(*path, code) > 0 && !code) rejects->waiting_.clear();
  return rejects;
}

Status Rejects::CheckSpares(const std::optional<std::string>& path, const std::string& input) {
  const std::string file = input == "-" ? "/dev/stdin" : input;
  std::error_code code;
  if (!path || !std::filesystem::equivalent(file, *path, code)) return Status::OK();
  return Error(ErrorKind::kInvalidArgument, "the rejects would replace the input {}", *path);
}

Rejects::Rejects(std::string path, std::shared_ptr<arrow::io::FileOutputStream> file)
    : path_(std::move(path)), file_(std::move(file)) {}

Status Rejects::Add(std::string_view file, int64_t line, std::string_view reason,
                    std::string_view record) {
  constexpr size_t kWriteBytes = size_t{64} << 10;
  ++count_;
  waiting_ += Format("{},{},{},{}\n", Quoted(file), line, Quoted(reason), Quoted(record));
  return waiting_.size() < kWriteBytes ? Status::OK() : Flush();
}

Status Rejects::Flush() {
  return Blame(file_->Write(std::exchange(waiting_, {})), ErrorKind::kStorage, path_);
}

// A pipe or a terminal has nothing to sync.
Status Rejects::Sync() {
  ARROW_RETURN_NOT_OK(Flush());
  return ::fsync(file_->file_descriptor()) == 0 || errno == EINVAL ? Status::OK()
                                                                   : SystemError("sync", path_);
}

}  // namespace headrace
