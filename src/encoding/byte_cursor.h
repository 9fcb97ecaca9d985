#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "base/bytes.h"

namespace headrace {

/// Takes values off the front of untrusted bytes. Once a read passes their end or a requirement
/// fails, they are not sound, and every further read gives nothing or zero.
class ByteCursor {
 public:
  explicit ByteCursor(std::string_view bytes) : bytes_(bytes) {}

  void Require(bool holds) { is_sound_ &= holds; }
  bool is_sound() const { return is_sound_; }
  /// The bytes that are left, or nothing if those before them are not sound.
  std::optional<std::string_view> rest() const {
    return is_sound_ ? std::optional(bytes_) : std::nullopt;
  }

  std::string_view Take(size_t size) {
    Require(size <= bytes_.size());
    return is_sound_ ? std::exchange(bytes_, bytes_.substr(size)).substr(0, size) : "";
  }
  /// A little-endian number.
  template <typename Number>
  Number Next() {
    const std::string_view bytes = Take(sizeof(Number));
    return is_sound_ ? LoadBytes<Number>(bytes.data()) : 0;
  }

 private:
  std::string_view bytes_;
  bool is_sound_ = true;
};

}  // namespace headrace
