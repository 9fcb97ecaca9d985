#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "ingest/source/byte_source.h"
#include "ingest/text/text_format.h"

namespace headrace {

/// How many lines end in `text`, in any way.
int64_t CountLines(std::string_view text);

/// A block of text that holds whole records.
struct TextBlock {
  /// Cuts the block after `size` bytes, and returns what follows.
  TextBlock SplitOff(size_t size);

  std::shared_ptr<const ByteVector> owner;
  std::string_view text;
  int64_t first_line = 1;
};

/// Cuts text into blocks that can be parsed side by side.
class BlockReader {
 public:
  explicit BlockReader(std::unique_ptr<ByteSource> text) : source_(std::move(text)) {}

  /// What is read, and not yet taken.
  std::string_view waiting() const { return AsText(*buffer_).substr(taken_); }
  bool has_more() const { return has_more_; }
  bool is_done() const { return !has_more_ && waiting().empty(); }

  /// Reads once, and a file up to `wanted_bytes` if that is more. Returns whether that brought any
  /// text. An error in the input names its line.
  Result<bool> ReadMore(size_t wanted_bytes = 0);

  /// Reads more of a record of which `known_bytes` have come. For a long record it reads a part of
  /// that amount again, since looking for the end after each read would take quadratic time.
  Status ReadMoreOfRecord(size_t known_bytes);

  /// Ends the text after its last whole record.
  void Stop(const TextFormat& format);

  void Skip(size_t size);

  /// The whole records of about `size_bytes`, or more if it takes that to have one. If they are
  /// urgent, those that there are after one read, which may be none.
  Result<TextBlock> Next(const TextFormat& format, size_t size_bytes, bool is_urgent);

  /// One to `max_count` blocks as Next gives them, or none at the end. They are read side by side.
  Result<std::vector<TextBlock>> NextSeveral(const TextFormat& format, size_t size_bytes,
                                             size_t max_count);

 private:
  void DropTaken(size_t wanted_bytes);
  Status ReadBeyond(size_t size_bytes);
  Result<size_t> SizeOfNext(const TextFormat& format, size_t size_bytes, bool is_urgent);

  std::unique_ptr<ByteSource> source_;
  // Blocks share it, and then it must not change.
  std::shared_ptr<ByteVector> buffer_ = std::make_shared<ByteVector>();
  size_t taken_ = 0;
  int64_t line_ = 1;
  bool has_more_ = true;
  bool is_tail_checked_ = false;
};

}  // namespace headrace
