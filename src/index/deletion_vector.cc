#include "index/deletion_vector.h"

#include <limits>
#include <optional>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "format/blob/record.h"

namespace headrace {
namespace {

constexpr std::string_view kMagicOf32Bits = "\x5E\x43\xF2\xD0";
constexpr std::string_view kMagicOf64Bits = "\xD1\xD3\x39\x64";

// Only the first of the bitmaps of a 64-bit vector can name rows that a file has.
std::optional<Bitmap> TakeWideBitmap(std::string_view& bytes) {
  if (bytes.size() < sizeof(uint64_t)) return std::nullopt;
  const auto count = LoadBytes<uint64_t>(bytes.data());
  bytes.remove_prefix(sizeof(uint64_t));
  Bitmap rows;
  for (uint64_t i = 0; i < count; ++i) {
    if (bytes.size() < sizeof(uint32_t)) return std::nullopt;
    const auto high_bits = LoadBytes<uint32_t>(bytes.data());
    bytes.remove_prefix(sizeof(uint32_t));
    const std::optional<Bitmap> part = Bitmap::TakeFrom(bytes);
    if (!part || (high_bits != 0 && !part->empty())) return std::nullopt;
    rows.AddAll(*part);
  }
  return rows;
}

}  // namespace

Result<Bitmap> DecodeDeletionVector(std::string_view bytes, int64_t row_count) {
  if (std::cmp_greater(row_count, std::numeric_limits<uint32_t>::max())) {
    return Error(ErrorKind::kUnsupported,
                 "the deletion vector of a file of {} rows is not supported", row_count);
  }
  const auto size = static_cast<uint32_t>(LoadBigEndian(bytes.substr(0, 4)));
  if (size < kMagicOf32Bits.size() || bytes.size() < size_t{kDeletionFrameBytes} + size ||
      static_cast<uint32_t>(LoadBigEndian(bytes.substr(4 + size, 4))) !=
          UpdateCrc(0, bytes.substr(4, size))) {
    return Error(ErrorKind::kCorruptTable,
                 "a deletion vector is cut off, or its checksum is wrong");
  }
  const std::string_view magic = bytes.substr(4, kMagicOf32Bits.size());
  std::string_view content = bytes.substr(4, size).substr(magic.size());
  std::optional<Bitmap> rows;
  if (magic == kMagicOf32Bits) rows = Bitmap::TakeFrom(content);
  if (magic == kMagicOf64Bits) rows = TakeWideBitmap(content);
  if (rows && content.empty() && (rows->empty() || std::cmp_less(rows->max(), row_count)))
    return std::move(*rows);
  return Error(ErrorKind::kCorruptTable, "a deletion vector is damaged");
}

std::string EncodeDeletionVector(Bitmap& rows, bool has_64_bits) {
  std::string content(has_64_bits ? kMagicOf64Bits : kMagicOf32Bits);
  if (has_64_bits) content.append(BytesOf(uint64_t{1})).append(BytesOf(uint32_t{0}));
  content += rows.Serialize();
  std::string block(BytesOf(__builtin_bswap32(static_cast<uint32_t>(content.size()))));
  return block.append(content).append(BytesOf(__builtin_bswap32(UpdateCrc(0, content))));
}

}  // namespace headrace
