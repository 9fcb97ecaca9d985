#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <arrow/io/interfaces.h>

#include "base/error.h"
#include "io/environment.h"

namespace headrace::testing {

/// Shows each call to a hook first, which may fail it. Deletions are shown only on request.
class WatchedStorage final : public Storage {
 public:
  using Hook = std::function<Status(std::string_view call, const std::string& path)>;
  /// Is given the real call, and returns what the caller is to see.
  using PublishHook = std::function<PublishResult(const std::function<PublishResult()>&)>;

  explicit WatchedStorage(std::shared_ptr<Storage> real) : real_(std::move(real)) {}

  /// Puts one round the storage of `environment`.
  static std::shared_ptr<WatchedStorage> Install(Environment& environment) {
    auto watched = std::make_shared<WatchedStorage>(environment.storage);
    environment.storage = watched;
    return watched;
  }

  static Status Fault(const std::string& path) {
    return Error(ErrorKind::kStorage, "injected fault at {}", path);
  }

  void Watch(Hook hook) {
    const std::scoped_lock lock(mutex_);
    hook_ = std::move(hook);
  }

  void ShowDeletions() { shows_deletions_ = true; }
  void AroundNextPublish(PublishHook hook) { publish_hook_ = std::move(hook); }

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(const std::string& path) override {
    ARROW_RETURN_NOT_OK(Before("create", path));
    ARROW_ASSIGN_OR_RAISE(auto stream, real_->Create(path));
    return std::make_shared<Stream>(*this, std::move(stream), path);
  }
  PublishResult Publish(const std::string& path, std::string_view content) override {
    if (Status status = Before("publish", path); !status.ok()) {
      return {PublishOutcome::kFailed, status};
    }
    const auto publish = [&] { return real_->Publish(path, content); };
    return publish_hook_ ? std::exchange(publish_hook_, nullptr)(publish) : publish();
  }
  Status Replace(const std::string& path, std::string_view content,
                 Durability durability) override {
    ARROW_RETURN_NOT_OK(Before("replace", path));
    return real_->Replace(path, content, durability);
  }
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(const std::string& path) override {
    ARROW_RETURN_NOT_OK(Before("open", path));
    return real_->Open(path);
  }
  Result<std::optional<int64_t>> FileSize(const std::string& path) override {
    ARROW_RETURN_NOT_OK(Before("size", path));
    return real_->FileSize(path);
  }
  Result<std::vector<std::string>> List(const std::string& directory) override {
    ARROW_RETURN_NOT_OK(Before("list", directory));
    return real_->List(directory);
  }
  Result<std::vector<StoredFile>> ListTree(const std::string& directory) override {
    ARROW_RETURN_NOT_OK(Before("list", directory));
    return real_->ListTree(directory);
  }
  Result<bool> CreateDirectory(const std::string& path) override {
    ARROW_RETURN_NOT_OK(Before("create directory", path));
    return real_->CreateDirectory(path);
  }
  Status SyncDirectory(const std::string& path) override {
    ARROW_RETURN_NOT_OK(Before("sync directory", path));
    return real_->SyncDirectory(path);
  }
  Result<bool> IsDirectory(const std::string& path) override { return real_->IsDirectory(path); }
  Status MoveDirectory(const std::string& source, const std::string& target) override {
    return real_->MoveDirectory(source, target);
  }
  Status Delete(const std::string& path) override {
    if (shows_deletions_) ARROW_RETURN_NOT_OK(Before("delete", path));
    return real_->Delete(path);
  }
  Status DeleteTree(const std::string& directory) override {
    if (shows_deletions_) ARROW_RETURN_NOT_OK(Before("delete", directory));
    return real_->DeleteTree(directory);
  }

 private:
  class Stream final : public arrow::io::OutputStream {
   public:
    Stream(WatchedStorage& storage, std::shared_ptr<OutputStream> real, std::string path)
        : storage_(&storage), real_(std::move(real)), path_(std::move(path)) {}

    Status Write(const void* data, int64_t size) override {
      ARROW_RETURN_NOT_OK(storage_->Before("write", path_));
      return real_->Write(data, size);
    }
    Status Close() override {
      ARROW_RETURN_NOT_OK(storage_->Before("close", path_));
      return real_->Close();
    }
    bool closed() const override { return real_->closed(); }
    Result<int64_t> Tell() const override { return real_->Tell(); }

   private:
    WatchedStorage* storage_;
    std::shared_ptr<OutputStream> real_;
    std::string path_;
  };

  Status Before(std::string_view call, const std::string& path) {
    const std::scoped_lock lock(mutex_);
    return hook_ ? hook_(call, path) : Status::OK();
  }

  std::shared_ptr<Storage> real_;
  std::mutex mutex_;
  Hook hook_;
  PublishHook publish_hook_;
  bool shows_deletions_ = false;
};

}  // namespace headrace::testing
