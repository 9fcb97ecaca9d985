#pragma once

#include <algorithm>
#include <cstdint>

#include <arrow/util/decimal.h>

#include "base/bytes.h"
#include "base/error.h"
#include "headrace/types.h"
#include "headrace/value.h"

namespace headrace {

/// Deeper types are refused, which bounds every recursion over types and values.
inline constexpr int kMaxNestingDepth = 64;

inline Status NestedTooDeep() {
  return Error(ErrorKind::kUnsupported, "types nest at most {} deep", kMaxNestingDepth);
}

inline constexpr int kMaxDecimalPrecision = 38;
inline constexpr int64_t kNanosPerMilli = 1'000'000;
inline constexpr int64_t kMillisPerDay = 86'400'000;

inline bool IsInteger(TypeKind kind) {
  return kind >= TypeKind::kTinyInt && kind <= TypeKind::kBigInt;
}
inline int IntegerBytes(TypeKind kind) {
  return 1 << (static_cast<int>(kind) - static_cast<int>(TypeKind::kTinyInt));
}
inline bool IsFloating(TypeKind kind) {
  return kind == TypeKind::kFloat || kind == TypeKind::kDouble;
}
inline bool IsNumeric(TypeKind kind) {
  return IsInteger(kind) || IsFloating(kind) || kind == TypeKind::kDecimal;
}
inline bool IsText(TypeKind kind) { return kind == TypeKind::kChar || kind == TypeKind::kVarChar; }
inline bool IsBinary(TypeKind kind) {
  return kind == TypeKind::kBinary || kind == TypeKind::kVarBinary;
}
inline bool IsTimestamp(TypeKind kind) {
  return kind == TypeKind::kTimestamp || kind == TypeKind::kZonedTimestamp;
}
/// The types that can be keys and have bounds in statistics.
inline bool IsScalar(TypeKind kind) { return kind <= TypeKind::kZonedTimestamp; }

/// Whether `type` or any type inside it is of that kind.
inline bool ContainsKind(const DataType& type, TypeKind kind) {
  return type.kind() == kind || std::ranges::any_of(type.children(), [&](const DataField& child) {
           return ContainsKind(child.type, kind);
         });
}

inline bool ContainsKind(const std::vector<DataField>& fields, TypeKind kind) {
  return std::ranges::any_of(
      fields, [&](const DataField& field) { return ContainsKind(field.type, kind); });
}

/// Timestamps in Arrow count seconds, or thousandths, millionths or billionths of them.
inline int64_t TicksPerSecond(const DataType& timestamp) {
  int64_t ticks = 1;
  for (int digits = 0; digits < timestamp.precision(); digits += 3) ticks *= 1000;
  return ticks;
}

/// A count of seconds must be small enough to be a count of milliseconds too.
inline Timestamp TimestampFromTicks(int64_t ticks, int64_t ticks_per_second, bool zoned) {
  if (ticks_per_second == 1) return {ticks * 1000, 0, zoned};
  const int64_t ticks_per_milli = ticks_per_second / 1000;
  const int64_t nanos = FloorMod(ticks, ticks_per_milli) * (kNanosPerMilli / ticks_per_milli);
  return {FloorDiv(ticks, ticks_per_milli), static_cast<int32_t>(nanos), zoned};
}

inline Int128 NanosSinceEpoch(const Timestamp& timestamp) {
  return (Int128{timestamp.millis_since_epoch} * kNanosPerMilli) + timestamp.nanos_of_milli;
}

/// Rounds down. Fails if Arrow cannot hold that time in that unit.
inline Result<int64_t> TicksOf(Int128 nanos, int64_t ticks_per_second) {
  const int64_t nanos_per_tick = 1'000'000'000 / ticks_per_second;
  const Int128 ticks = (nanos / nanos_per_tick) - (nanos % nanos_per_tick < 0 ? 1 : 0);
  const Int128 widest = ticks_per_second == 1 ? ticks * 1000 : ticks;
  if (widest == static_cast<int64_t>(widest)) return static_cast<int64_t>(ticks);
  return Error(ErrorKind::kUnsupported,
               "a timestamp is too far from 1970 for Arrow to give it at this precision; "
               "nanoseconds reach from 1677 to 2262");
}

inline Int128 ToInt128(const arrow::Decimal128& decimal) {
  return LoadBytes<Int128>(decimal.native_endian_bytes());
}

inline arrow::Decimal128 ToDecimal128(Int128 value) {
  return {static_cast<int64_t>(value >> 64), static_cast<uint64_t>(value)};
}

inline Int128 PowerOfTen(int exponent) {
  return ToInt128(arrow::Decimal128::GetScaleMultiplier(exponent));
}

}  // namespace headrace
