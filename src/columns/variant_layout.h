// The constants of the layout that variant_encoding.h shows, for the code that reads or writes it.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace headrace::variant_layout {

enum BasicType : uint8_t { kPrimitive, kShortString, kObject, kArray };

/// The size of each primitive type's value. For binary and string it is the size of the length.
inline constexpr auto kPrimitiveBytes =
    std::to_array<size_t>({0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, 4, 4, 8, 8, 8, 16});

/// The primitive type of `false`. That of `true` is VariantType::kBoolean.
inline constexpr uint8_t kFalse = 2;

inline constexpr size_t kMaxShortStringBytes = 63;

/// Numbers of one width, side by side.
struct PackedNumbers {
  size_t operator[](size_t index) const {
    const auto* first = reinterpret_cast<const uint8_t*>(bytes.data()) + (index * width);
    if (width == 1) return *first;
    uint32_t number = 0;
    std::memcpy(&number, first, width);
    return number;
  }

  std::string_view bytes;
  size_t width = 1;
};

/// The widths that the header of an object or array gives. An array's ids take no bytes.
struct MemberWidths {
  explicit MemberWidths(uint8_t header) : offset(((header >> 2) & 3) + 1) {
    const bool is_object = (header & 3) == kObject;
    count = (header & (is_object ? 64 : 16)) != 0 ? 4 : 1;
    id = is_object ? ((header >> 4) & 3) + 1 : 0;
  }

  size_t offset;
  size_t count;
  size_t id;
};

}  // namespace headrace::variant_layout
