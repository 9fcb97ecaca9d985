#include "io/local/scratch_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/pod_vector.h"
#include "io/local/descriptors.h"
#include "io/system_error.h"

namespace headrace {
namespace {

// Only whole blocks can be given back to the file system, so no two extents share one.
int64_t InWholeBlocks(int64_t size_bytes) {
  constexpr int64_t kBlockBytes = 4096;
  return (size_bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

// Calls pread or pwrite until all of `extent` is done. Returns errno, or 0.
template <typename Call, typename Byte>
int Transfer(const Call& call, int descriptor, Byte* data, const ScratchFile::Extent& extent) {
  for (int64_t done = 0; done < extent.size_bytes;) {
    const ssize_t count =
        call(descriptor, data + done, extent.size_bytes - done, extent.offset + done);
    if (count == 0) return EIO;
    if (count < 0 && errno != EINTR) return errno;
    done += std::max<ssize_t>(count, 0);
  }
  return 0;
}

}  // namespace

ScratchFile::ScratchFile(Storage& storage, std::string directory, int64_t max_bytes)
    : storage_(&storage), directory_(std::move(directory)), free_bytes_(max_bytes) {}

ScratchFile::~ScratchFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Result<std::optional<ScratchFile::Extent>> ScratchFile::Allocate(int64_t size_bytes) {
  const int64_t taken_bytes = InWholeBlocks(size_bytes);
  const std::scoped_lock lock(mutex_);
  if (taken_bytes > free_bytes_) return std::nullopt;
  if (descriptor_ < 0) {
    if (!IsLocal(directory_)) directory_ = std::filesystem::temp_directory_path();
    ARROW_RETURN_NOT_OK(storage_->CreateDirectory(directory_));
    ARROW_ASSIGN_OR_RAISE(descriptor_, CreateUnnamedFile(directory_));
  }
  free_bytes_ -= taken_bytes;
  return Extent{std::exchange(end_, end_ + taken_bytes), size_bytes};
}

Result<std::optional<ScratchFile::Extent>> ScratchFile::Put(const arrow::Buffer& bytes) {
  ARROW_ASSIGN_OR_RAISE(std::optional<Extent> extent, Allocate(bytes.size()));
  const int error = extent ? Transfer(::pwrite, descriptor_, bytes.data(), *extent) : 0;
  if (error != 0) return SystemError("write a scratch file in", directory_, error);
  return extent;
}

Status ScratchFile::Read(const Extent& part, void* out) const {
  const int error = Transfer(::pread, descriptor_, static_cast<uint8_t*>(out), part);
  return error == 0 ? Status::OK() : SystemError("read a scratch file in", directory_, error);
}

// Where holes are not supported, the space comes back when the file is closed.
void ScratchFile::Free(const Extent& extent) {
  const int64_t taken_bytes = InWholeBlocks(extent.size_bytes);
  if (::fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, extent.offset,
                  taken_bytes) == 0) {
    const std::scoped_lock lock(mutex_);
    free_bytes_ += taken_bytes;
  }
}

Result<std::shared_ptr<arrow::Buffer>> ScratchFile::Take(const Extent& extent) {
  ByteVector bytes;
  ARROW_RETURN_NOT_OK(Read(extent, bytes.Extend(extent.size_bytes)));
  Free(extent);
  return bytes.Release();
}

Result<ScratchBytes> ScratchBytes::Of(std::string_view bytes, ScratchFile& file) {
  ScratchBytes stored(file);
  ARROW_ASSIGN_OR_RAISE(stored.extent_, file.Put(arrow::Buffer(bytes)));
  if (!stored.extent_) stored.in_memory_ = bytes;
  return stored;
}

ScratchBytes::ScratchBytes(ScratchBytes&& other) noexcept
    : file_(other.file_),
      extent_(std::exchange(other.extent_, std::nullopt)),
      in_memory_(std::move(other.in_memory_)) {}

ScratchBytes::~ScratchBytes() {
  if (extent_) file_->Free(*extent_);
}

Status ScratchBytes::Read(int64_t offset, int64_t size_bytes, void* out) const {
  assert(offset + size_bytes <= size());
  if (extent_) return file_->Read({extent_->offset + offset, size_bytes}, out);
  std::memcpy(out, in_memory_.data() + offset, size_bytes);
  return Status::OK();
}

}  // namespace headrace
