#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/io/type_fwd.h>

#include "base/bytes.h"
#include "base/pod_vector.h"
#include "headrace/error.h"

namespace headrace {

inline std::string_view AsText(const ByteVector& bytes) {
  return AsText(bytes.data(), bytes.size());
}

/// Bytes that are read once, from first to last.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Appends the next bytes, and returns false at the end. An idle pipe appends none.
  virtual Result<bool> ReadInto(ByteVector& bytes) = 0;

  /// The same, but a source that can work side by side appends up to `wanted_bytes` at once.
  virtual Result<bool> ReadBulkInto(ByteVector& bytes, size_t /*wanted_bytes*/) {
    return ReadInto(bytes);
  }
};

/// How much of a bulk read one thread takes at a time.
inline constexpr size_t kBulkPieceBytes = size_t{512} << 10;

/// Lets the first bytes be seen before they are read.
class Lookahead final : public ByteSource {
 public:
  explicit Lookahead(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  /// The first bytes: at least `size_bytes` of them, unless the source is shorter.
  Result<std::string_view> Peek(size_t size_bytes);
  Result<bool> ReadInto(ByteVector& bytes) override { return ReadBulkInto(bytes, 0); }
  Result<bool> ReadBulkInto(ByteVector& bytes, size_t wanted_bytes) override;

 private:
  std::unique_ptr<ByteSource> source_;
  ByteVector seen_;
  bool has_more_ = true;
};

/// An open file or pipe.
class LocalFile {
 public:
  static Result<std::shared_ptr<LocalFile>> Open(const std::string& path);

  /// The caller keeps `descriptor`, and must close it.
  static Result<std::shared_ptr<LocalFile>> Of(int descriptor);

  /// Copies `bytes` to a temporary file that has no name.
  static Result<std::shared_ptr<LocalFile>> Spool(ByteSource& bytes);

  explicit LocalFile(int descriptor);
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile();

  int descriptor() const { return descriptor_; }
  int64_t size_bytes() const { return size_bytes_; }  ///< For a pipe it is 0.

  /// Whether it can be read more than once, and in any order.
  bool can_seek() const { return can_seek_; }

  /// How far the latest source has come, from 0 to 1. For a pipe it is 0.
  double fraction_read() const;

  /// Reads from the start if the file can seek, and otherwise from where it is. The file must
  /// outlive the source.
  std::unique_ptr<ByteSource> Read(InterruptCheck interrupt_check);
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> ForRandomAccess() const;

 private:
  class Source;

  int descriptor_;
  bool can_seek_ = false;
  int64_t size_bytes_ = 0;
  int64_t position_ = 0;
};

/// For readers that wait until they have what they ask for.
std::shared_ptr<arrow::io::InputStream> AsInputStream(std::unique_ptr<ByteSource> source);

}  // namespace headrace
