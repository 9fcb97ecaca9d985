#include "format/gathering_file.h"

#include <arrow/io/interfaces.h>

#include "base/bytes.h"

namespace headrace {

Status GatheringFile::Put(std::string_view bytes) {
  constexpr size_t kSmallFileBytes = size_t{4} << 20;
  constexpr size_t kSmallPieceBytes = size_t{32} << 10;
  constexpr size_t kWriteBytes = size_t{256} << 10;
  const size_t total_bytes = gathered_.size() + bytes.size();
  if (file_.is_open() ? bytes.size() <= kSmallPieceBytes && total_bytes <= kWriteBytes
                      : total_bytes <= kSmallFileBytes) {
    gathered_.Append(AsBytes(bytes), bytes.size());
    return Status::OK();
  }
  const bool was_open = file_.is_open();
  ARROW_RETURN_NOT_OK(file_.Append([&](const auto& stream) { return Emit(*stream, bytes); }));
  if (!was_open) gathered_ = {};
  return Status::OK();
}

Status GatheringFile::Flush() {
  ARROW_RETURN_NOT_OK(file_.Append([&](const auto& stream) {
    ARROW_RETURN_NOT_OK(Emit(*stream, {}));
    return stream->Flush();
  }));
  gathered_ = {};
  return Status::OK();
}

Status GatheringFile::Finish(std::string_view tail) {
  return file_.Finish([&](const auto& stream) { return Emit(*stream, tail); });
}

Status GatheringFile::Emit(arrow::io::OutputStream& stream, std::string_view last) {
  if (!gathered_.empty())
    ARROW_RETURN_NOT_OK(stream.Write(gathered_.data(), std::ssize(gathered_)));
  gathered_.Truncate(0);
  return last.empty() ? Status::OK() : stream.Write(last);
}

}  // namespace headrace
