#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

namespace headrace {

/// CSV text as it arrives, of which whole records can be taken.
class LineBuffer {
 public:
  void Append(std::string_view text);

  /// No more will come, so what is left is a record too.
  void End();

  /// Blank lines count.
  int64_t record_count() const { return std::ssize(sizes_); }
  int64_t size_bytes() const { return std::ssize(text_); }

  /// The first records, or all if there are fewer.
  std::string Take(int64_t count);

 private:
  enum class Place : uint8_t { kCellStart, kPlainCell, kQuotedCell, kAfterQuote };

  std::string text_;
  std::deque<size_t> sizes_;
  size_t open_bytes_ = 0;  // Of the record that has not ended.
  Place place_ = Place::kCellStart;
};

}  // namespace headrace
