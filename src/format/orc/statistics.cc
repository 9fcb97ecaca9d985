#include "format/orc/statistics.h"

#include <algorithm>
#include <bit>

#include "encoding/varint.h"
#include "format/orc/spec.h"
#include "types/decimals.h"

namespace headrace {
namespace {

using Field = orc::Statistics;

// The field that holds the bounds of that type, or 0.
int BoundsFieldOf(TypeKind kind) {
  if (IsInteger(kind) || kind == TypeKind::kTime) return Field::kIntegers;
  if (IsFloating(kind)) return Field::kDoubles;
  if (IsTimestamp(kind)) return Field::kTimestamps;
  if (kind == TypeKind::kVarChar) return Field::kStrings;
  if (kind == TypeKind::kDecimal) return Field::kDecimals;
  return kind == TypeKind::kDate ? Field::kDates : 0;
}

// Java compares dates before the Gregorian calendar as Julian ones, and text in UTF-16, whose order
// is that of UTF-8 only below U+D000.
bool IsFitForFooter(const Value& bound) {
  constexpr int32_t kFirstGregorianDay = -141'427;
  constexpr size_t kMaxBytes = 1024;
  if (const auto* date = std::get_if<Date>(&bound))
    return date->days_since_epoch >= kFirstGregorianDay;
  const auto* text = std::get_if<std::string>(&bound);
  return text == nullptr || (text->size() <= kMaxBytes && std::ranges::all_of(*text, [](char byte) {
                               return static_cast<uint8_t>(byte) < 0xED;
                             }));
}

void PutBound(const Value& bound, bool is_max, ProtoWriter& message) {
  const int field = is_max ? Field::kMax : Field::kMin;
  if (const auto* integer = std::get_if<int64_t>(&bound)) {
    message.Signed(field, *integer);
  } else if (const auto* number = std::get_if<double>(&bound)) {
    message.Double(field, *number);
  } else if (const auto* text = std::get_if<std::string>(&bound)) {
    message.Bytes(field, *text);
  } else if (const auto* decimal = std::get_if<Decimal>(&bound)) {
    message.Bytes(field, DecimalText(*decimal));
  } else if (const auto* date = std::get_if<Date>(&bound)) {
    message.Signed(field, date->days_since_epoch);
  } else if (const auto* time = std::get_if<Time>(&bound)) {
    message.Signed(field, time->nanos_of_day / kNanosPerMilli);
  } else if (const auto* timestamp = std::get_if<Timestamp>(&bound)) {
    message.Signed(is_max ? Field::kMaxUtc : Field::kMinUtc, timestamp->millis_since_epoch);
    message.Number(is_max ? Field::kMaxNanos : Field::kMinNanos, timestamp->nanos_of_milli + 1);
  }
}

// A timestamp is given to the millisecond.
Value GetBound(const ProtoMessage& message, bool is_max, const DataType& type) {
  const TypeKind kind = type.kind();
  const int field = (IsTimestamp(kind) ? Field::kMinUtc : Field::kMin) + (is_max ? 1 : 0);
  if (kind == TypeKind::kVarChar || kind == TypeKind::kDecimal) {
    const std::optional<std::string_view> text = message.Bytes(field);
    if (!text) return {};
    if (kind == TypeKind::kVarChar) return std::string(*text);
    const std::optional<Decimal> decimal = DecimalFromText(*text);
    return decimal ? Value(*decimal) : Value();
  }
  const std::optional<uint64_t> number = message.Number(field);
  if (!number) return {};
  if (IsFloating(kind)) return std::bit_cast<double>(*number);
  const int64_t item = UnZigZag(*number);
  if (!IsInteger(kind) && !IsTimestamp(kind) && item != static_cast<int32_t>(item)) return {};
  return ItemValue(item, type, 1000);
}

}  // namespace

void OrcStatistics::Add(const OrcStatistics& other) {
  value_count += other.value_count;
  values.Add(other.values);
}

ProtoWriter OrcStatistics::ToMessage(const DataType& type, bool for_row_index) const {
  const ColumnStats stats = values.stats();
  ProtoWriter message;
  message.Number(Field::kValueCount, value_count);
  const int field = BoundsFieldOf(type.kind());
  if (field != 0 && !stats.min.is_null() && IsFitForFooter(stats.min) &&
      IsFitForFooter(stats.max) && (field != Field::kTimestamps || !for_row_index)) {
    ProtoWriter bounds;
    PutBound(stats.min, /*is_max=*/false, bounds);
    PutBound(stats.max, /*is_max=*/true, bounds);
    message.Message(field, bounds);
  }
  return message.Number(Field::kHasNull, stats.null_count > 0 ? 1 : 0);
}

Result<ColumnStats> ParseOrcStatistics(std::string_view message, const DataType& type,
                                       int64_t row_count) {
  ARROW_ASSIGN_OR_RAISE(const ProtoMessage fields, ProtoMessage::Parse(message));
  ARROW_ASSIGN_OR_RAISE(const ProtoMessage bounds, fields.Message(BoundsFieldOf(type.kind())));
  ColumnStats stats{GetBound(bounds, /*is_max=*/false, type),
                    GetBound(bounds, /*is_max=*/true, type)};
  if (const auto count = fields.Number(Field::kValueCount);
      count && std::cmp_less_equal(*count, row_count)) {
    stats.null_count = row_count - static_cast<int64_t>(*count);
  }
  return stats;
}

}  // namespace headrace
