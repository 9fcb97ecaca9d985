#include "format/blob/record.h"

#include <libdeflate.h>

#include <algorithm>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "base/bytes.h"
#include "base/error.h"

namespace headrace {
namespace {

constexpr auto kMagicBytes = std::ssize(kBlobRecordMagic);

}  // namespace

Status DamagedBlob() {
  return Error(ErrorKind::kCorruptTable, "the blob data is cut off or damaged");
}

// libdeflate picks carry-less multiplication where the processor has it. It takes null for a reset.
uint32_t UpdateCrc(uint32_t crc, std::string_view bytes) {
  return bytes.empty() ? crc : libdeflate_crc32(crc, bytes.data(), bytes.size());
}

Result<std::shared_ptr<arrow::Buffer>> ReadExtent(arrow::io::RandomAccessFile& file,
                                                  Extent extent) {
  if (extent.offset < 0 || extent.length < 0) return DamagedBlob();
  ARROW_ASSIGN_OR_RAISE(auto bytes, file.ReadAt(extent.offset, extent.length));
  if (bytes->size() != extent.length) return DamagedBlob();
  return bytes;
}

Status StreamExtent(arrow::io::RandomAccessFile& file, Extent extent, const ByteSink& sink) {
  constexpr int64_t kPieceBytes = int64_t{1} << 20;
  for (int64_t done = 0; done < extent.length; done += kPieceBytes) {
    ARROW_ASSIGN_OR_RAISE(
        const auto piece,
        ReadExtent(file, {extent.offset + done, std::min(kPieceBytes, extent.length - done)}));
    ARROW_RETURN_NOT_OK(sink(std::string_view(*piece)));
  }
  return Status::OK();
}

bool IsBlobPayload(arrow::io::RandomAccessFile& file, Extent extent) {
  const auto magic = ReadExtent(file, {extent.offset - kMagicBytes, kMagicBytes});
  const auto length = ReadExtent(file, {extent.offset + extent.length, sizeof(int64_t)});
  return magic.ok() && length.ok() && std::string_view(**magic) == kBlobRecordMagic &&
         LoadBytes<int64_t>((*length)->data()) == extent.length + kBlobRecordOverheadBytes;
}

Status StreamBlobPayload(arrow::io::RandomAccessFile& file, Extent payload, const ByteSink& sink) {
  uint32_t crc = 0;
  std::string trailer;
  int64_t position = -kMagicBytes;  // In the payload.
  const Extent record = {payload.offset - kMagicBytes, payload.length + kBlobRecordOverheadBytes};
  ARROW_RETURN_NOT_OK(StreamExtent(file, record, [&](std::string_view piece) {
    const int64_t start = std::exchange(position, position + std::ssize(piece));
    const auto part_until = [&](int64_t end) {
      return std::clamp<int64_t>(end - start, 0, std::ssize(piece));
    };
    trailer += piece.substr(part_until(payload.length));
    piece = piece.substr(0, part_until(payload.length));
    crc = UpdateCrc(crc, piece);
    return sink(piece.substr(part_until(0)));
  }));

  // Earlier versions of pypaimon left the length out of the checksum.
  const std::string_view length = BytesOf(record.length);
  const auto stored = LoadBytes<uint32_t>(trailer.data() + length.size());
  if (trailer.starts_with(length) && (stored == UpdateCrc(crc, length) || stored == crc))
    return Status::OK();
  return Error(ErrorKind::kCorruptTable, "the checksum of the blob at offset {} is wrong",
               payload.offset);
}

}  // namespace headrace
