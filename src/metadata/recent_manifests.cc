#include "metadata/recent_manifests.h"

#include <list>
#include <map>
#include <mutex>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "base/process_local.h"
#include "io/forwarding_storage.h"

namespace headrace {
namespace {

constexpr int64_t kLargestRememberedBytes = int64_t{256} << 10;

class RecentFiles {
 public:
  std::shared_ptr<arrow::Buffer> Find(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_path_.find(path);
    if (found == by_path_.end()) return nullptr;
    files_.splice(files_.begin(), files_, found->second);
    return found->second->bytes;
  }

  void Keep(const std::string& path, std::shared_ptr<arrow::Buffer> bytes) {
    constexpr int64_t kMaxTotalBytes = int64_t{8} << 20;
    const std::scoped_lock lock(mutex_);
    if (bytes->size() > kLargestRememberedBytes || by_path_.contains(path)) return;
    total_bytes_ += bytes->size();
    files_.push_front({path, std::move(bytes)});
    by_path_.emplace(path, files_.begin());
    while (total_bytes_ > kMaxTotalBytes) Drop(std::prev(files_.end()));
  }

  void Forget(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = by_path_.find(path); found != by_path_.end()) Drop(found->second);
  }

  void ForgetAllIn(const std::string& directory) {
    const std::scoped_lock lock(mutex_);
    for (auto file = files_.begin(); file != files_.end();)
      file = IsInside(file->path, directory) ? Drop(file) : std::next(file);
  }

 private:
  struct File {
    std::string path;
    std::shared_ptr<arrow::Buffer> bytes;
  };

  std::list<File>::iterator Drop(std::list<File>::iterator file) {
    total_bytes_ -= file->bytes->size();
    by_path_.erase(file->path);
    return files_.erase(file);
  }

  std::mutex mutex_;
  std::list<File> files_;  // With the one that was used last in front.
  std::map<std::string, std::list<File>::iterator> by_path_;
  int64_t total_bytes_ = 0;
};

class RememberedStream final : public arrow::io::OutputStream {
 public:
  RememberedStream(std::shared_ptr<OutputStream> stream, std::string path)
      : stream_(std::move(stream)), path_(std::move(path)) {}

  using OutputStream::Write;
  Status Write(const void* data, int64_t size_bytes) override {
    is_small_ &= std::ssize(copy_) + size_bytes <= kLargestRememberedBytes;
    if (is_small_) copy_.append(static_cast<const char*>(data), size_bytes);
    return stream_->Write(data, size_bytes);
  }

  Status Close() override {
    ARROW_RETURN_NOT_OK(stream_->Close());
    if (std::exchange(is_small_, false))
      ProcessLocal<RecentFiles>().Keep(path_, arrow::Buffer::FromString(std::move(copy_)));
    return Status::OK();
  }

  bool closed() const override { return stream_->closed(); }
  Result<int64_t> Tell() const override { return stream_->Tell(); }

 private:
  std::shared_ptr<OutputStream> stream_;
  std::string path_;
  std::string copy_;
  bool is_small_ = true;
};

class RememberingStorage final : public ForwardingStorage {
 public:
  explicit RememberingStorage(std::shared_ptr<Storage> storage) : storage_(std::move(storage)) {}

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(const std::string& path) override {
    ARROW_ASSIGN_OR_RAISE(auto stream, storage_->Create(path));
    return std::make_shared<RememberedStream>(std::move(stream), path);
  }

  Status Delete(const std::string& path) override {
    ProcessLocal<RecentFiles>().Forget(path);
    return storage_->Delete(path);
  }

 private:
  Result<std::shared_ptr<Storage>> StorageOf(const std::string& /*path*/) const override {
    return storage_;
  }

  std::shared_ptr<Storage> storage_;
};

}  // namespace

Result<std::shared_ptr<arrow::Buffer>> ReadManifestBytes(const TableDirectory& table,
                                                         const std::string& path) {
  if (IsLocal(path)) return table.storage().ReadAll(path);
  if (auto known = ProcessLocal<RecentFiles>().Find(path)) return known;
  ARROW_ASSIGN_OR_RAISE(auto bytes, table.storage().ReadAll(path));
  ProcessLocal<RecentFiles>().Keep(path, bytes);
  return bytes;
}

Environment EnvironmentForManifests(const TableDirectory& table) {
  Environment environment = table.environment;
  if (!IsLocal(table.path))
    environment.storage = std::make_shared<RememberingStorage>(std::move(environment.storage));
  return environment;
}

void ForgetRecentManifests(const TableDirectory& table) {
  ProcessLocal<RecentFiles>().ForgetAllIn(table.ManifestDirectory());
}

}  // namespace headrace
