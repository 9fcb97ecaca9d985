#include "ingest/source/block_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/worker_pool.h"

namespace headrace {

int64_t CountLines(std::string_view text) {
  constexpr size_t kMostInAByte = 240;  // Counting in bytes lets the compiler use vectors.
  int64_t count = 0;
  for (size_t i = 0; i < text.size(); i += kMostInAByte) {
    uint8_t in_part = 0;
    for (const char c : text.substr(i, kMostInAByte)) in_part += c == '\n' ? 1 : 0;
    count += in_part;
  }
  for (size_t i = text.find('\r'); i != std::string_view::npos; i = text.find('\r', i + 1))
    count += text.substr(i).starts_with("\r\n") ? 0 : 1;
  return count;
}

TextBlock TextBlock::SplitOff(size_t size) {
  if (size == text.size()) return {};
  const std::string_view rest = text.substr(size);
  text = text.substr(0, size);
  return {owner, rest, first_line + CountLines(text)};
}

Result<bool> BlockReader::ReadMore(size_t wanted_bytes) {
  if (!has_more_) return false;
  if (taken_ > 0) DropTaken(wanted_bytes);
  const size_t size = buffer_->size();
  const Status status = source_->ReadBulkInto(*buffer_, wanted_bytes).Value(&has_more_);
  if (!status.ok() && KindOf(status) == ErrorKind::kInvalidData)
    return Annotate(status, Format("line {}", line_ + CountLines(waiting())));
  ARROW_RETURN_NOT_OK(status);
  return buffer_->size() > size;
}

// A large buffer is dear to make and to free, so it is used again unless blocks still need it.
void BlockReader::DropTaken(size_t wanted_bytes) {
  const std::string_view rest = waiting();
  if (buffer_.use_count() == 1) {
    std::memmove(buffer_->data(), rest.data(), rest.size());
    buffer_->Truncate(rest.size());
  } else {
    auto next = std::make_shared<ByteVector>();
    // The next text is likely as long as the last, and comes in pieces if it is unpacked.
    next->Reserve(rest.size() + std::min(wanted_bytes, buffer_->size()) + kBulkPieceBytes);
    next->Append(AsBytes(rest), rest.size());
    buffer_ = std::move(next);
  }
  taken_ = 0;
}

Status BlockReader::ReadBeyond(size_t size_bytes) {
  while (has_more_ && waiting().size() <= size_bytes)
    ARROW_RETURN_NOT_OK(ReadMore(size_bytes + 1 - waiting().size()));
  return Status::OK();
}

Status BlockReader::ReadMoreOfRecord(size_t known_bytes) {
  constexpr size_t kLongRecordBytes = size_t{1} << 20;
  const size_t wanted_bytes =
      waiting().size() + (known_bytes < kLongRecordBytes ? 0 : known_bytes / 4);
  for (bool is_coming = true; is_coming && waiting().size() <= wanted_bytes;) {
    ARROW_ASSIGN_OR_RAISE(is_coming, ReadMore());
  }
  return Status::OK();
}

void BlockReader::Stop(const TextFormat& format) {
  if (!has_more_) return;
  buffer_->Truncate(taken_ + format.SizeOfRecords(waiting()));
  has_more_ = false;
  is_tail_checked_ = true;
}

void BlockReader::Skip(size_t size) {
  line_ += CountLines(waiting().substr(0, size));
  taken_ += size;
}

Result<TextBlock> BlockReader::Next(const TextFormat& format, size_t size_bytes, bool is_urgent) {
  ARROW_ASSIGN_OR_RAISE(const size_t size, SizeOfNext(format, size_bytes, is_urgent));
  TextBlock block = {buffer_, waiting().substr(0, size), line_};
  Skip(size);
  return block;
}

Result<std::vector<TextBlock>> BlockReader::NextSeveral(const TextFormat& format, size_t size_bytes,
                                                        size_t max_count) {
  ARROW_RETURN_NOT_OK(ReadBeyond(max_count * size_bytes));
  std::vector<TextBlock> blocks;
  if (is_done()) return blocks;
  ARROW_ASSIGN_OR_RAISE(size_t size, SizeOfNext(format, size_bytes, /*is_urgent=*/false));
  // The later blocks are cut from what was read, since an error of reading would need its line.
  while (size > 0) {
    blocks.push_back({buffer_, waiting().substr(0, size)});
    taken_ += std::exchange(size, 0);
    if (blocks.size() == max_count || waiting().empty()) break;
    if (waiting().size() > size_bytes) {
      size = format.SizeOfRecords(waiting().substr(0, size_bytes));
    } else if (!has_more_) {
      ARROW_ASSIGN_OR_RAISE(size, SizeOfNext(format, size_bytes, /*is_urgent=*/false));
    }
  }
  std::vector<int64_t> line_counts(blocks.size());
  ARROW_ASSIGN_OR_RAISE(const auto pool, WorkerPool::Shared());
  ARROW_RETURN_NOT_OK(pool->ParallelFor(blocks.size(), [&](size_t i) {
    line_counts[i] = CountLines(blocks[i].text);
    return Status::OK();
  }));
  for (size_t i = 0; i < blocks.size(); ++i)
    blocks[i].first_line = std::exchange(line_, line_ + line_counts[i]);
  return blocks;
}

Result<size_t> BlockReader::SizeOfNext(const TextFormat& format, size_t size_bytes,
                                       bool is_urgent) {
  if (is_urgent && format.SizeOfRecords(waiting().substr(0, size_bytes)) == 0 &&
      format.SizeOfRecords(waiting()) == 0)
    ARROW_RETURN_NOT_OK(ReadMoreOfRecord(waiting().size()));
  size_t size = 0;
  for (; size == 0; size_bytes = std::min(2 * size_bytes, kMaxRecordBytes + 2)) {
    if (!is_urgent) ARROW_RETURN_NOT_OK(ReadBeyond(size_bytes));
    if (!has_more_ && waiting().size() <= size_bytes) {
      size = waiting().size();
      if (!std::exchange(is_tail_checked_, true)) ARROW_RETURN_NOT_OK(format.CheckTail(waiting()));
      break;
    }
    size = format.SizeOfRecords(waiting().substr(0, size_bytes));
    if (is_urgent && waiting().size() < size_bytes) break;
    if (size == 0 && size_bytes > kMaxRecordBytes) {
      return Error(ErrorKind::kInvalidData,
                   "the record at line {} is longer than {} MiB, or opens a quote or bracket that "
                   "is never closed",
                   line_, kMaxRecordBytes >> 20);
    }
  }
  return size;
}

}  // namespace headrace
