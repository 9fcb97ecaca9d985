#include "metadata/pack_list.h"

#include <cstdint>
#include <string_view>

#include <arrow/buffer.h>

#include "base/error.h"
#include "base/text.h"
#include "encoding/byte_cursor.h"
#include "format/blob/record.h"

namespace headrace {
namespace {

// Java's modified UTF-8 has a character beyond 16 bits as two surrogates of three bytes each.
std::string NextJavaText(ByteCursor& cursor) {
  std::string text(cursor.Take(__builtin_bswap16(cursor.Next<uint16_t>())));
  const auto byte_at = [&](size_t i) { return char32_t{static_cast<uint8_t>(text[i])}; };
  const auto ten_bits_at = [&](size_t i) {
    return ((byte_at(i + 1) & 0x0F) << 6) | (byte_at(i + 2) & 0x3F);
  };
  for (size_t i = 0; i + 6 <= text.size(); ++i) {
    if (byte_at(i) != 0xED || (byte_at(i + 1) & 0xF0) != 0xA0) continue;
    const char32_t code = 0x10000 + (ten_bits_at(i) << 10) + ten_bits_at(i + 3);
    text.replace(i, 6, EncodeUtf8({&code, 1}));
  }
  return text;
}

}  // namespace

Result<std::vector<std::string>> ReadPackList(Storage& storage, const std::string& path) {
  constexpr std::string_view kMagic = "PBLR";
  ARROW_ASSIGN_OR_RAISE(const auto buffer, storage.ReadAll(path));
  const std::string_view bytes(*buffer);
  ByteCursor cursor(bytes);
  cursor.Require(cursor.Take(kMagic.size()) == kMagic);
  cursor.Require(cursor.Next<uint8_t>() == 1);
  std::vector<std::string> packs;
  for (uint32_t left = __builtin_bswap32(cursor.Next<uint32_t>()); left > 0 && cursor.is_sound();
       --left) {
    const std::string directory = NextJavaText(cursor);
    packs.push_back(directory + "/" + NextJavaText(cursor));
  }
  const uint32_t crc = __builtin_bswap32(cursor.Next<uint32_t>());
  if (cursor.rest() == "" &&
      crc == UpdateCrc(0, bytes.substr(kMagic.size(), bytes.size() - kMagic.size() - sizeof(crc))))
    return packs;
  return Error(ErrorKind::kCorruptTable, "{}: it is no list of blob packs", path);
}

}  // namespace headrace
