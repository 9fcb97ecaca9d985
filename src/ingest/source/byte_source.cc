#include "ingest/source/byte_source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include <arrow/io/file.h>

#include "base/error.h"
#include "base/worker_pool.h"
#include "io/local/descriptors.h"
#include "io/system_error.h"

namespace headrace {
namespace {

Status CannotRead() {
  return Error(ErrorKind::kInvalidArgument, "{}", std::generic_category().message(errno));
}

class SourceStream final : public arrow::io::InputStream {
 public:
  explicit SourceStream(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  Result<int64_t> Read(int64_t size_bytes, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, Read(size_bytes));
    CopyBytes(out, std::string_view(*bytes));
    return bytes->size();
  }

  // Memory grows with what comes, not with what a damaged length asks for.
  Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size_bytes) override {
    ByteVector bytes;
    while (std::ssize(bytes) < size_bytes && (has_more_ || taken_ < piece_.size())) {
      if (taken_ == piece_.size()) {
        piece_.Truncate(taken_ = 0);
        ARROW_ASSIGN_OR_RAISE(has_more_, source_->ReadInto(piece_));
      }
      const size_t count = std::min(piece_.size() - taken_, size_bytes - bytes.size());
      bytes.Append(piece_.data() + std::exchange(taken_, taken_ + count), count);
    }
    position_ += std::ssize(bytes);
    return bytes.Release();
  }

  Result<int64_t> Tell() const override { return position_; }
  Status Close() override { return Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::unique_ptr<ByteSource> source_;
  ByteVector piece_;
  size_t taken_ = 0;
  int64_t position_ = 0;
  bool has_more_ = true;
};

}  // namespace

Result<std::string_view> Lookahead::Peek(size_t size_bytes) {
  while (has_more_ && seen_.size() < size_bytes) {
    ARROW_ASSIGN_OR_RAISE(has_more_, source_->ReadInto(seen_));
  }
  return AsText(seen_);
}

Result<bool> Lookahead::ReadBulkInto(ByteVector& bytes, size_t wanted_bytes) {
  if (seen_.empty() && has_more_) return source_->ReadBulkInto(bytes, wanted_bytes);
  bytes.Append(seen_.data(), seen_.size());
  seen_ = {};
  return has_more_;
}

class LocalFile::Source final : public ByteSource {
 public:
  Source(LocalFile& file, InterruptCheck interrupt_check)
      : file_(&file), interrupt_check_(std::move(interrupt_check)) {}

  Result<bool> ReadInto(ByteVector& bytes) override {
    constexpr int kPollMillis = 20;
    ARROW_RETURN_NOT_OK(Poll(interrupt_check_));
    pollfd pipe = {file_->descriptor_, POLLIN, 0};
    if (!file_->can_seek_ && ::poll(&pipe, 1, kPollMillis) <= 0) return true;
    bytes.Reserve(kPieceBytes);
    uint8_t* end = bytes.data() + bytes.size();
    const ssize_t size = file_->can_seek_ ? ::pread(pipe.fd, end, kPieceBytes, file_->position_)
                                          : ::read(pipe.fd, end, kPieceBytes);
    if (size < 0) return errno == EINTR || errno == EAGAIN ? Result<bool>(true) : CannotRead();
    bytes.Extend(size);
    file_->position_ += size;
    return size > 0;
  }

  Result<bool> ReadBulkInto(ByteVector& bytes, size_t wanted_bytes) override {
    const int64_t left_bytes = std::max<int64_t>(file_->size_bytes_ - file_->position_, 0);
    const size_t size = std::min<size_t>(wanted_bytes, left_bytes);
    if (!file_->can_seek_ || size <= kBulkPieceBytes) return ReadInto(bytes);
    ARROW_RETURN_NOT_OK(Poll(interrupt_check_));
    ARROW_ASSIGN_OR_RAISE(const auto pool, WorkerPool::Shared());
    bytes.Reserve(size + kPieceBytes);
    uint8_t* end = bytes.data() + bytes.size();
    const Status status = pool->ParallelFor(((size - 1) / kBulkPieceBytes) + 1, [&](size_t i) {
      const size_t begin = i * kBulkPieceBytes;
      const size_t count = std::min(kBulkPieceBytes, size - begin);
      const ssize_t got = ::pread(file_->descriptor_, end + begin, count,
                                  file_->position_ + static_cast<int64_t>(begin));
      return std::cmp_equal(got, count) ? Status::OK() : Status::IOError("a read was short");
    });
    // A plain read finds out whether the file has shrunk, or cannot be read.
    if (!status.ok()) return ReadInto(bytes);
    bytes.Extend(size);
    file_->position_ += static_cast<int64_t>(size);
    return true;
  }

 private:
  static constexpr size_t kPieceBytes = size_t{128} << 10;

  LocalFile* file_;
  InterruptCheck interrupt_check_;
};

Result<std::shared_ptr<LocalFile>> LocalFile::Open(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return CannotRead();
  return std::make_shared<LocalFile>(descriptor);
}

Result<std::shared_ptr<LocalFile>> LocalFile::Of(int descriptor) {
  const int copy = ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return CannotRead();
  return std::make_shared<LocalFile>(copy);
}

Result<std::shared_ptr<LocalFile>> LocalFile::Spool(ByteSource& bytes) {
  const std::string directory = std::filesystem::temp_directory_path();
  ARROW_ASSIGN_OR_RAISE(const int descriptor, CreateUnnamedFile(directory));
  auto file = std::make_shared<LocalFile>(descriptor);
  ByteVector piece;
  for (bool has_more = true; has_more; piece.Truncate(0)) {
    ARROW_ASSIGN_OR_RAISE(has_more, bytes.ReadInto(piece));
    ARROW_RETURN_NOT_OK(WriteAll(descriptor, AsText(piece), "a copy of the input to " + directory));
    file->size_bytes_ += std::ssize(piece);
  }
  return file;
}

// A shell may hand over a file of which it has read a part. Only the rest is ours.
LocalFile::LocalFile(int descriptor) : descriptor_(descriptor) {
  struct stat status = {};
  can_seek_ = ::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
              ::lseek(descriptor, 0, SEEK_CUR) == 0;
  if (can_seek_) size_bytes_ = status.st_size;
}

LocalFile::~LocalFile() { ::close(descriptor_); }

double LocalFile::fraction_read() const {
  if (size_bytes_ == 0) return 0;
  return std::min(static_cast<double>(position_) / static_cast<double>(size_bytes_), 1.0);
}

std::unique_ptr<ByteSource> LocalFile::Read(InterruptCheck interrupt_check) {
  position_ = 0;
  return std::make_unique<Source>(*this, std::move(interrupt_check));
}

Result<std::shared_ptr<arrow::io::RandomAccessFile>> LocalFile::ForRandomAccess() const {
  const int copy = ::fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return CannotRead();
  return arrow::io::ReadableFile::Open(copy);
}

std::shared_ptr<arrow::io::InputStream> AsInputStream(std::unique_ptr<ByteSource> source) {
  return std::make_shared<SourceStream>(std::move(source));
}

}  // namespace headrace
