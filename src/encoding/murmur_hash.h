#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/bytes.h"

namespace headrace {

/// The steps of MurmurHash, for those who hash many rows a column at a time.
namespace murmur {

inline uint32_t Scrambled(uint32_t word) { return std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U; }

inline uint32_t WithWord(uint32_t hash, uint32_t word) {
  return (std::rotl(hash ^ Scrambled(word), 13) * 5) + 0xE6546B64U;
}

inline uint32_t Finished(uint32_t hash, size_t size_bytes) {
  hash ^= static_cast<uint32_t>(size_bytes);
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35U;
  return hash ^ (hash >> 16);
}

}  // namespace murmur

/// MurmurHash3 for x86, of 32 bits.
inline uint32_t MurmurHash(std::string_view bytes, uint32_t seed) {
  const size_t whole_bytes = bytes.size() / 4 * 4;
  uint32_t hash = seed;
  for (size_t i = 0; i < whole_bytes; i += 4)
    hash = murmur::WithWord(hash, LoadBytes<uint32_t>(&bytes[i]));
  if (whole_bytes < bytes.size()) {
    uint32_t rest = 0;
    std::memcpy(&rest, &bytes[whole_bytes], bytes.size() - whole_bytes);
    hash ^= murmur::Scrambled(rest);
  }
  return murmur::Finished(hash, bytes.size());
}

}  // namespace headrace
