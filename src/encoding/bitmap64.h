#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "encoding/bitmap.h"

namespace headrace {

/// A set of 64-bit numbers, serialized as Java's Roaring64Bitmap is. That is not the portable
/// 64-bit format of other Roaring libraries.
class Bitmap64 {
 public:
  /// Takes a bitmap off the front of `bytes`. Returns nothing if they do not start with one.
  static std::optional<Bitmap64> TakeFrom(std::string_view& bytes);
  std::string Serialize();

  void AddAll(Bitmap64 other);

 private:
  // For the high 48 bits of some numbers, their low 16 bits. No bitmap is empty.
  std::map<uint64_t, Bitmap> containers_;
};

}  // namespace headrace
