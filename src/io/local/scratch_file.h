#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <arrow/type_fwd.h>

#include "io/storage.h"

namespace headrace {

/// Local disk space for bytes that are needed once more. The file is made on first use and has no
/// name, so nothing is left of it however the process ends. Thread-safe.
class ScratchFile {
 public:
  struct Extent {
    int64_t offset;
    int64_t size_bytes;
  };

  /// `storage` makes `directory` if it is missing, and must outlive the file. The system's
  /// temporary directory stands in for one that is not local.
  ScratchFile(Storage& storage, std::string directory, int64_t max_bytes);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  /// Returns nothing if the file would then hold more than its maximum.
  Result<std::optional<Extent>> Put(const arrow::Buffer& bytes);

  /// Reads any part of an extent.
  Status Read(const Extent& part, void* out) const;
  /// Gives the space of an extent back.
  void Free(const Extent& extent);
  /// Reads an extent, and gives its space back.
  Result<std::shared_ptr<arrow::Buffer>> Take(const Extent& extent);

 private:
  Result<std::optional<Extent>> Allocate(int64_t size_bytes);

  Storage* storage_;
  std::string directory_;
  std::mutex mutex_;
  int descriptor_ = -1;
  int64_t end_ = 0;
  int64_t free_bytes_;
};

/// Bytes that wait in a scratch file, or in memory if that is full.
class ScratchBytes {
 public:
  /// `file` must outlive the result.
  static Result<ScratchBytes> Of(std::string_view bytes, ScratchFile& file);
  ScratchBytes(ScratchBytes&& other) noexcept;
  ScratchBytes& operator=(ScratchBytes&&) = delete;
  ~ScratchBytes();

  int64_t size() const { return extent_ ? extent_->size_bytes : std::ssize(in_memory_); }
  Status Read(int64_t offset, int64_t size_bytes, void* out) const;

 private:
  explicit ScratchBytes(ScratchFile& file) : file_(&file) {}

  ScratchFile* file_;
  std::optional<ScratchFile::Extent> extent_;
  std::string in_memory_;
};

}  // namespace headrace
