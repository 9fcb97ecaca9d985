#include "format/orc/input_stream.h"

#include <utility>

#include "base/bytes.h"
#include "format/orc/spec.h"

namespace headrace {

OrcInputStream::OrcInputStream(std::shared_ptr<arrow::Buffer> stored, OrcCompression compression)
    : stored_(std::move(stored)), compression_(compression) {
  if (stored_) {
    (compression.codec.kind == BlockCodec::Kind::kNone ? chunk_ : unread_) =
        std::string_view(*stored_);
  }
}

void OrcInputStream::Fail() {
  status_ &= DamagedOrc();
  chunk_ = unread_ = {};
}

bool OrcInputStream::NextChunk() {
  while (chunk_.empty() && status_.ok()) {
    size_t header = 0;
    if (unread_.size() >= kOrcChunkHeaderBytes) {
      std::memcpy(&header, unread_.data(), kOrcChunkHeaderBytes);
    }
    if (unread_.size() < kOrcChunkHeaderBytes + (header >> 1)) break;
    chunk_ = unread_.substr(kOrcChunkHeaderBytes, header >> 1);
    unread_.remove_prefix(kOrcChunkHeaderBytes + chunk_.size());
    if ((header & 1) == 0) {
      decompressed_.Truncate(0);
      status_ = compression_.codec.Decompress(chunk_, compression_.chunk_bytes, decompressed_);
      chunk_ = AsText(decompressed_.data(), decompressed_.size());
    }
  }
  if (chunk_.empty() || !status_.ok()) Fail();
  return status_.ok();
}

uint64_t OrcInputStream::Varint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = Byte();
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  Fail();
  return 0;
}

void OrcInputStream::Read(size_t count, ByteVector& out) {
  while (count > 0 && (!chunk_.empty() || NextChunk())) {
    const size_t size = std::min(count, chunk_.size());
    out.Append(AsBytes(chunk_), size);
    chunk_.remove_prefix(size);
    count -= size;
  }
}

Result<std::string> OrcInputStream::ReadMessage() {
  constexpr size_t kMaxMessageBytes = size_t{256} << 20;
  std::string message(std::exchange(chunk_, {}));
  while (!unread_.empty() && NextChunk()) {
    message += std::exchange(chunk_, {});
    if (message.size() > kMaxMessageBytes) Fail();
  }
  ARROW_RETURN_NOT_OK(status_);
  return message;
}

}  // namespace headrace
