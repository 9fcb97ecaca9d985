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
  auto rejects = std::make_unique<Rejects>(*path);
  ARROW_RETURN_NOT_OK(rejects->Open(appends));
  return rejects;
}

Status Rejects::Open(bool appends) {
  ARROW_ASSIGN_OR_RAISE(file_, Blame(arrow::io::FileOutputStream::Open(path_, appends),
                                     ErrorKind::kStorage, "the rejects"));
  std::error_code code;
  const bool has_header = std::filesystem::file_size(path_, code) > 0 && !code;
  if (!has_header) waiting_.insert(0, "file,line,reason,record\n");
  return Status::OK();
}

Status Rejects::CheckSpares(const std::optional<std::string>& path, const std::string& input) {
  const std::string file = input == "-" ? "/dev/stdin" : input;
  std::error_code code;
  if (!path || !std::filesystem::equivalent(file, *path, code)) return Status::OK();
  return Error(ErrorKind::kInvalidArgument, "the rejects would replace the input {}", *path);
}

Status Rejects::Add(std::string_view file, int64_t line, std::string_view reason,
                    std::string_view record) {
  constexpr size_t kWriteBytes = size_t{64} << 10;
  constexpr size_t kMaxHeldBytes = size_t{4} << 20;
  ++count_;
  waiting_ += Format("{},{},{},{}\n", Quoted(file), line, Quoted(reason), Quoted(record));
  return waiting_.size() < (file_ ? kWriteBytes : kMaxHeldBytes) ? Status::OK() : Flush();
}

Status Rejects::Flush() {
  if (!file_) return Error(ErrorKind::kInvalidState, "too many rows are rejected");
  return Blame(file_->Write(std::exchange(waiting_, {})), ErrorKind::kStorage, path_);
}

// A pipe or a terminal has nothing to sync.
Status Rejects::Sync() {
  ARROW_RETURN_NOT_OK(Flush());
  return ::fsync(file_->file_descriptor()) == 0 || errno == EINVAL ? Status::OK()
                                                                   : SystemError("sync", path_);
}

}  // namespace headrace
