// Reads a variant where it lies. The views check nothing: their bytes must have passed CheckVariant
// or come from a VariantBuilder, and must outlive them.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "columns/variant_layout.h"

namespace headrace {

/// Scalars have the numbers of the encoding. Java Paimon and Spark cannot decode kTime,
/// kTimestampNanos and kTimestampNtzNanos.
enum class VariantType : uint8_t {
  kNull = 0,
  kBoolean = 1,
  kInt8 = 3,
  kInt16 = 4,
  kInt32 = 5,
  kInt64 = 6,
  kDouble = 7,
  kDecimal4 = 8,
  kDecimal8 = 9,
  kDecimal16 = 10,
  kDate = 11,          ///< Days since 1970.
  kTimestamp = 12,     ///< Microseconds since 1970 in UTC.
  kTimestampNtz = 13,  ///< Microseconds since 1970 in no zone.
  kFloat = 14,
  kBinary = 15,
  kString = 16,
  kTime = 17,  ///< Microseconds since midnight.
  kTimestampNanos = 18,
  kTimestampNtzNanos = 19,
  kUuid = 20,
  kObject = 64,
  kArray = 65,
};

inline bool IsInteger(VariantType type) {
  return type >= VariantType::kInt8 && type <= VariantType::kInt64;
}
inline bool IsDecimal(VariantType type) {
  return type >= VariantType::kDecimal4 && type <= VariantType::kDecimal16;
}

/// The dictionary of a variant's keys. It may hold a key twice, and keys that no object has.
class VariantMetadata {
 public:
  explicit VariantMetadata(std::string_view bytes);

  size_t size() const { return size_; }
  std::string_view key(size_t id) const {
    return {keys_ + offsets_[id], offsets_[id + 1] - offsets_[id]};
  }

 private:
  size_t size_;
  variant_layout::PackedNumbers offsets_;
  const char* keys_;
};

class VariantMembers;

/// One value. Each accessor requires a value of the types that it names.
class VariantView {
 public:
  /// `value` starts with the value, and may go on past it. `metadata` must outlive the view.
  VariantView(std::string_view value, const VariantMetadata& metadata)
      : data_(value.data()), metadata_(&metadata) {}
  VariantView(std::string_view value, VariantMetadata&& metadata) = delete;

  VariantType type() const;

  /// The encoded value, with its header and all that is inside it.
  std::string_view raw() const;

  bool boolean() const { return (header() >> 2) != variant_layout::kFalse; }
  /// Of integers, and the count of a date, time or timestamp.
  int64_t integer() const;
  float float32() const { return LoadBytes<float>(data_ + 1); }
  double float64() const { return LoadBytes<double>(data_ + 1); }
  /// A decimal is unscaled() / 10^scale(), where the scale is from 0 to 38.
  Int128 unscaled() const;
  int scale() const { return static_cast<uint8_t>(data_[1]); }
  /// Of strings and binary, and the 16 big-endian bytes of a UUID.
  std::string_view bytes() const;
  /// Of objects and arrays.
  VariantMembers members() const;

 private:
  uint8_t header() const { return static_cast<uint8_t>(*data_); }

  const char* data_;
  const VariantMetadata* metadata_;
};

/// The elements of an array, or the fields of an object in the order of their keys.
class VariantMembers {
 public:
  size_t size() const { return size_; }
  VariantView value(size_t index) const { return {values_.substr(offsets_[index]), *metadata_}; }

  // These are for objects only.
  size_t key_id(size_t index) const { return ids_[index]; }
  std::string_view key(size_t index) const { return metadata_->key(ids_[index]); }

 private:
  friend class VariantView;
  VariantMembers(const char* data, const VariantMetadata& metadata);

  const VariantMetadata* metadata_;
  size_t size_;
  variant_layout::PackedNumbers ids_;
  variant_layout::PackedNumbers offsets_;
  std::string_view values_;
};

}  // namespace headrace
