#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "ingest/byte_source.h"
#include "ingest/text_format.h"

namespace headrace {

/// How many lines end in `text`, in any way.
int64_t CountLines(std::string_view text);

/// Whole records.
struct TextBlock {
  std::string_view text() const { return AsText(bytes); }

  ByteVector bytes;
  int64_t first_line = 1;
};

/// Cuts text into blocks that can be parsed side by side.
class BlockReader {
 public:
  explicit BlockReader(std::unique_ptr<ByteSource> text) : source_(std::move(text)) {}

  /// What is read, and not yet taken.
  std::string_view waiting() const { return AsText(buffer_).substr(taken_); }
  bool has_more() const { return has_more_; }
  bool is_done() const { return !has_more_ && waiting().empty(); }

  /// Reads once. Returns whether that brought any text.
  Result<bool> ReadMore();

  /// Ends the text after its last whole record.
  void Stop(const TextFormat& format);

  void Skip(size_t size);

  /// The whole records of about `size_bytes`, or more if it takes that to have one. If they are
  /// urgent, those that there are after one read, which may be none.
  Result<TextBlock> Next(const TextFormat& format, size_t size_bytes, bool is_urgent);

 private:
  TextBlock Take(size_t size);

  std::unique_ptr<ByteSource> source_;
  ByteVector buffer_;
  size_t taken_ = 0;
  int64_t line_ = 1;
  bool has_more_ = true;
  bool is_tail_checked_ = false;
};

}  // namespace headrace
