#include "io/local/local_storage.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include <arrow/io/file.h>

#include "base/error.h"
#include "io/local/descriptors.h"
#include "io/local/writeback.h"
#include "io/system_error.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

class LocalOutputStream final : public arrow::io::OutputStream {
 public:
  LocalOutputStream(int descriptor, std::string path)
      : descriptor_(descriptor), path_(std::move(path)) {}
  LocalOutputStream(const LocalOutputStream&) = delete;
  LocalOutputStream& operator=(const LocalOutputStream&) = delete;
  ~LocalOutputStream() override {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  using OutputStream::Write;
  Status Write(const void* data, int64_t size_bytes) override {
    const std::string_view bytes(static_cast<const char*>(data), size_bytes);
    position_ += size_bytes;
    if (gathered_.size() + bytes.size() > kGatherBytes) {
      ARROW_RETURN_NOT_OK(Flush());
      if (bytes.size() > kGatherBytes) return WriteThrough(bytes);
    }
    gathered_ += bytes;
    return Status::OK();
  }

  Status Flush() override { return WriteThrough(std::exchange(gathered_, {})); }

  Status Close() override {
    ARROW_RETURN_NOT_OK(Flush());
    if (::fsync(descriptor_) != 0) return SystemError("sync", path_);
    if (::close(std::exchange(descriptor_, -1)) != 0) return SystemError("close", path_);
    return Status::OK();
  }

  bool closed() const override { return descriptor_ < 0; }
  Result<int64_t> Tell() const override { return position_; }

 private:
  static constexpr size_t kGatherBytes = size_t{32} << 10;

  Status WriteThrough(std::string_view bytes) {
    ARROW_RETURN_NOT_OK(WriteAll(descriptor_, bytes, path_));
    writeback_.Advance(descriptor_, position_);
    return Status::OK();
  }

  int descriptor_;
  std::string path_;
  std::string gathered_;  // Small writes, joined to save system calls.
  int64_t position_ = 0;
  Writeback writeback_;
};

// Gives the file a second name, or renames it where there are no hard links. Neither way replaces a
// file.
int NameIfFree(const std::string& source, const std::string& target) {
  if (::link(source.c_str(), target.c_str()) == 0) return 0;
  if (errno != EPERM && errno != ENOTSUP && errno != ENOSYS) return errno;
  const int result =
      ::renameat2(AT_FDCWD, source.c_str(), AT_FDCWD, target.c_str(), RENAME_NOREPLACE);
  return result == 0 ? 0 : errno;
}

Result<std::optional<struct stat>> Stat(const std::string& path) {
  struct stat status = {};
  if (::stat(path.c_str(), &status) == 0) return status;
  if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  return SystemError("look up", path);
}

class LocalStorage final : public Storage {
 public:
  Result<std::shared_ptr<arrow::io::OutputStream>> Create(const std::string& path) override {
    constexpr int kFlags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int descriptor = ::open(path.c_str(), kFlags, 0666);
    if (descriptor < 0 && errno == ENOENT) {
      ARROW_RETURN_NOT_OK(CreateDirectory(ParentOf(path)));
      descriptor = ::open(path.c_str(), kFlags, 0666);
    }
    if (descriptor < 0) return SystemError("create", path);
    return std::make_shared<LocalOutputStream>(descriptor, path);
  }

  PublishResult Publish(const std::string& path, std::string_view content) override {
    const std::string temporary = TemporaryPathFor(path);
    const Status written = WriteWhole(temporary, content, /*durable=*/true);
    const int error = written.ok() ? NameIfFree(temporary, path) : 0;
    ::unlink(temporary.c_str());
    if (!written.ok()) return {PublishOutcome::kFailed, written};
    if (error == EEXIST) return {PublishOutcome::kAlreadyExists};
    if (error != 0) {
      // A network file system can fail after the server has acted; these errors come before.
      const bool refused = error == ENOSPC || error == EDQUOT || error == EACCES || error == EINVAL;
      return {refused ? PublishOutcome::kFailed : PublishOutcome::kUnknown,
              SystemError("publish", path, error)};
    }
    const Status synced = SyncDirectory(ParentOf(path));
    return {synced.ok() ? PublishOutcome::kPublished : PublishOutcome::kUnknown, synced};
  }

  Status Replace(const std::string& path, std::string_view content,
                 Durability durability) override {
    const std::string temporary = TemporaryPathFor(path);
    Status status = WriteWhole(temporary, content, durability == Durability::kWhole);
    if (status.ok() && ::rename(temporary.c_str(), path.c_str()) != 0) {
      status = SystemError("replace", path);
    }
    if (!status.ok()) ::unlink(temporary.c_str());
    return status;
  }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(const std::string& path) override {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return SystemError("open", path);
    return Annotate(arrow::io::ReadableFile::Open(descriptor), path);
  }

  Result<std::optional<int64_t>> FileSize(const std::string& path) override {
    ARROW_ASSIGN_OR_RAISE(const auto status, Stat(path));
    if (!status || !S_ISREG(status->st_mode)) return std::nullopt;
    return status->st_size;
  }

  Result<bool> IsDirectory(const std::string& path) override {
    ARROW_ASSIGN_OR_RAISE(const auto status, Stat(path));
    return status && S_ISDIR(status->st_mode);
  }

  Result<std::vector<std::string>> List(const std::string& directory) override {
    std::vector<std::string> names;
    std::error_code code;
    for (fs::directory_iterator entry(directory, code); !code && entry != end(entry);
         entry.increment(code)) {
      names.push_back(entry->path().filename().string());
    }
    if (code && code != std::errc::no_such_file_or_directory &&
        code != std::errc::not_a_directory) {
      return SystemError("list", directory, code);
    }
    std::ranges::sort(names);
    return names;
  }

  Result<std::vector<StoredFile>> ListTree(const std::string& directory) override {
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> names, List(directory));
    std::vector<StoredFile> files;
    for (const std::string& name : names) {
      std::string path = Format("{}/{}", directory, name);
      struct stat status = {};
      if (::lstat(path.c_str(), &status) != 0 && errno != ENOENT)
        return SystemError("look up", path);
      if (S_ISDIR(status.st_mode)) {
        ARROW_ASSIGN_OR_RAISE(std::vector<StoredFile> below, ListTree(path));
        std::ranges::move(below, std::back_inserter(files));
      } else if (S_ISREG(status.st_mode)) {
        files.push_back({std::move(path), status.st_size,
                         (status.st_mtim.tv_sec * 1000) + (status.st_mtim.tv_nsec / 1'000'000)});
      }
    }
    return files;
  }

  Result<bool> CreateDirectory(const std::string& path) override {
    ARROW_ASSIGN_OR_RAISE(const bool exists, IsDirectory(path));
    if (exists) return false;
    ARROW_RETURN_NOT_OK(CreateDirectory(ParentOf(path)));
    std::error_code code;
    const bool created = fs::create_directory(path, code);
    if (code) return SystemError("create", path, code);
    ARROW_RETURN_NOT_OK(SyncDirectory(ParentOf(path)));
    return created;
  }

  Status SyncDirectory(const std::string& path) override {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return SystemError("open", path);
    // EINVAL: this file system has no such operation, and orders its names by itself.
    const int error = ::fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
    ::close(descriptor);
    return error == 0 ? Status::OK() : SystemError("sync", path, error);
  }

  Status MoveDirectory(const std::string& source, const std::string& target) override {
    // POSIX refuses to rename over a directory that holds anything.
    if (::rename(source.c_str(), target.c_str()) != 0) return SystemError("move to", target);
    ARROW_RETURN_NOT_OK(SyncDirectory(ParentOf(target)));
    return SyncDirectory(ParentOf(source));
  }

  Status Delete(const std::string& path) override {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) return SystemError("delete", path);
    return Status::OK();
  }

  Status DeleteTree(const std::string& directory) override {
    std::error_code code;
    fs::remove_all(directory, code);
    return code ? SystemError("delete", directory, code) : Status::OK();
  }

 private:
  Status WriteWhole(const std::string& path, std::string_view content, bool durable) {
    ARROW_ASSIGN_OR_RAISE(const auto stream, Create(path));
    ARROW_RETURN_NOT_OK(stream->Write(content));
    return durable ? stream->Close() : stream->Flush();
  }
};

}  // namespace

std::shared_ptr<Storage> MakeLocalStorage() { return std::make_shared<LocalStorage>(); }

}  // namespace headrace
