#include "ingest/line_buffer.h"

#include <utility>

namespace headrace {

void LineBuffer::Append(std::string_view text) {
  using enum Place;
  text_ += text;
  for (const char letter : text) {
    ++open_bytes_;
    if (place_ == kQuotedCell) {
      if (letter == '"') place_ = kAfterQuote;
    } else if (letter == '"' && place_ != kPlainCell) {
      place_ = kQuotedCell;
    } else {
      place_ = letter == ',' || letter == '\n' || letter == '\r' ? kCellStart : kPlainCell;
      if (letter == '\n') End();
    }
  }
}

void LineBuffer::End() {
  if (open_bytes_ > 0) sizes_.push_back(std::exchange(open_bytes_, 0));
}

std::string LineBuffer::Take(int64_t count) {
  size_t size = 0;
  for (; count > 0 && !sizes_.empty(); --count, sizes_.pop_front()) size += sizes_.front();
  std::string records = text_.substr(0, size);
  text_.erase(0, size);
  return records;
}

}  // namespace headrace
