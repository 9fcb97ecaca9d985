#include "format/orc/output_stream.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <arrow/io/interfaces.h>

#include "base/bytes.h"
#include "format/orc/rle_encoder.h"

namespace headrace {
namespace {

Result<ByteVector> MakeChunk(std::string_view bytes, const BlockCodec& codec) {
  ByteVector chunk;
  const bool has_header = codec.kind != BlockCodec::Kind::kNone;
  chunk.Extend(has_header ? kOrcChunkHeaderBytes : 0);
  ARROW_RETURN_NOT_OK(codec.Compress(bytes, chunk));
  if (has_header) {
    const bool is_original = chunk.size() - kOrcChunkHeaderBytes >= bytes.size();
    if (is_original) {
      chunk.Truncate(kOrcChunkHeaderBytes);
      chunk.Append(AsBytes(bytes), bytes.size());
    }
    const size_t header = ((chunk.size() - kOrcChunkHeaderBytes) << 1) | (is_original ? 1 : 0);
    std::memcpy(chunk.data(), &header, kOrcChunkHeaderBytes);
  }
  return chunk;
}

uint8_t ReverseBits(uint8_t byte) {
  byte = (byte >> 4) | (byte << 4);
  byte = ((byte & 0xCC) >> 2) | ((byte & 0x33) << 2);
  return ((byte & 0xAA) >> 1) | ((byte & 0x55) << 1);
}

}  // namespace

// Arrow fills a byte from its lowest bit, and ORC from its highest.
void OrcOutputStream::PutBitmapBytes(std::span<uint8_t> bytes) {
  std::ranges::transform(bytes, bytes.begin(), ReverseBits);
  EncodeOrcBytes(bytes, unsealed_);
}

Status OrcOutputStream::Seal(WorkerPool& pool) {
  const ByteVector bytes = std::move(unsealed_);
  if (bytes.empty()) return Status::OK();
  // Chunks of one size compress better than full ones and a scrap.
  const size_t count = 1 + ((bytes.size() - 1) / settings_->chunk_bytes);
  const size_t each = 1 + ((bytes.size() - 1) / count);
  std::vector<ByteVector> made(1 + ((bytes.size() - 1) / each));
  ARROW_RETURN_NOT_OK(pool.ParallelFor(made.size(), [&](size_t i) {
    return MakeChunk(AsText(bytes.data(), bytes.size()).substr(i * each, each), settings_->codec)
        .Value(&made[i]);
  }));
  for (size_t i = 0; i < made.size(); ++i) {
    const std::span<char> kept = store_.Allocate(made[i].size());
    std::memcpy(kept.data(), made[i].data(), kept.size());
    chunks_.Push({sealed_bytes_ + static_cast<int64_t>(i * each), stored_bytes_,
                  std::string_view(kept.data(), kept.size())});
    stored_bytes_ += std::ssize(kept);
  }
  sealed_bytes_ += std::ssize(bytes);
  return Status::OK();
}

Status OrcOutputStream::Finish(WorkerPool& pool) {
  if (partial_bits_ > 0) PutBitmapBytes({&partial_byte_, 1});
  // Java refuses to seek to the end of a stream, even for a row group that reads nothing there.
  const int64_t end = sealed_bytes_ + std::ssize(unsealed_);
  if (end > 0 && !marks_.empty() && marks_.span().back().byte == end) unsealed_.Push(0);
  return Seal(pool);
}

// The chunk and the byte in it, or the byte alone; then values to skip in the run, and bits in the
// byte.
void OrcOutputStream::AddPosition(size_t row_group, std::vector<uint64_t>& positions) const {
  const Place place = marks_[row_group];
  if (settings_->codec.kind == BlockCodec::Kind::kNone) {
    positions.push_back(place.byte);
  } else if (chunks_.empty()) {
    positions.insert(positions.end(), {0, 0});
  } else {
    const Chunk& chunk =
        *(std::ranges::upper_bound(chunks_.span(), place.byte, {}, &Chunk::start) - 1);
    positions.push_back(chunk.stored_start);
    positions.push_back(place.byte - chunk.start);
  }
  if (content_ != Content::kBytes) positions.push_back(0);
  if (content_ == Content::kBits) positions.push_back(place.bit);
}

Status OrcOutputStream::WriteTo(arrow::io::OutputStream& sink) const {
  for (const Chunk& chunk : chunks_.span()) ARROW_RETURN_NOT_OK(sink.Write(chunk.bytes));
  return Status::OK();
}

OrcInputStream OrcOutputStream::ReadBack() const {
  ByteVector stored;
  stored.Reserve(stored_bytes_);
  for (const Chunk& chunk : chunks_.span()) stored.Append(AsBytes(chunk.bytes), chunk.bytes.size());
  return {stored.Release(), {settings_->codec, static_cast<size_t>(settings_->chunk_bytes)}};
}

int64_t OrcOutputStream::memory_bytes() const {
  return store_.memory_bytes() + chunks_.memory_bytes() + marks_.memory_bytes();
}

Result<OrcOutputStream> OrcMessageStream(std::string_view message, const OrcSettings& settings,
                                         WorkerPool& pool) {
  OrcOutputStream stream(settings, OrcOutputStream::Content::kBytes);
  stream.bytes().Append(AsBytes(message), message.size());
  ARROW_RETURN_NOT_OK(stream.Finish(pool));
  return stream;
}

}  // namespace headrace
