#pragma once

#include <memory>
#include <string>
#include <utility>

#include "io/storage.h"

namespace headrace {

/// The one owner of a file that we created and no snapshot names yet. It deletes the file unless
/// released. Files that the user supplied never get one.
class PendingFile {
 public:
  PendingFile(std::shared_ptr<Storage> storage, std::string path)
      : storage_(std::move(storage)), path_(std::move(path)) {}
  PendingFile(PendingFile&&) noexcept = default;  // The source's storage_ becomes null.
  PendingFile& operator=(PendingFile&&) = delete;
  ~PendingFile() {
    if (storage_) ARROW_WARN_NOT_OK(storage_->Delete(path_), "Headrace left an orphan file");
  }

  const std::string& path() const { return path_; }
  std::string name() const { return path_.substr(path_.rfind('/') + 1); }

  void Release() noexcept { storage_.reset(); }

 private:
  std::shared_ptr<Storage> storage_;
  std::string path_;
};

/// A file being written, and its owner.
struct NewFile {
  PendingFile file;
  std::shared_ptr<arrow::io::OutputStream> stream;
};

/// `path` must be unique, so that nobody else's file can be there.
Result<NewFile> CreatePendingFile(const std::shared_ptr<Storage>& storage, std::string path);

}  // namespace headrace
