#include "base/ids.h"

#include <sys/random.h>

#include <random>

#include "base/format.h"

namespace headrace {

uint64_t RandomBits() {
  uint64_t bits = 0;
  if (::getrandom(&bits, sizeof(bits), GRND_NONBLOCK) == sizeof(bits)) return bits;
  // A sandbox may forbid that call.
  std::random_device device("/dev/urandom");
  return (uint64_t{device()} << 32) | device();
}

std::string RandomUuid() {
  const uint64_t high = (RandomBits() & ~uint64_t{0xF000}) | 0x4000;
  const uint64_t low = (RandomBits() >> 2) | (uint64_t{1} << 63);
  return Format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", high >> 32, (high >> 16) & 0xFFFF,
                high & 0xFFFF, low >> 48, low & 0xFFFF'FFFF'FFFF);
}

std::string FileNamer::Next(std::string_view prefix, std::string_view suffix) {
  return Format("{}{}-{}{}", prefix, uuid_, next_++, suffix);
}

}  // namespace headrace
