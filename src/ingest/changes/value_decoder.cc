#include "ingest/changes/value_decoder.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "ingest/changes/json_parts.h"
#include "types/calendar.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Ample for the longest record, if all of it is bytes.
constexpr size_t kMaxDecodedBytes = 2 * kMaxRecordBytes;

Status NotSpeltAs(const Cell& cell, std::string_view what) {
  return Error(ErrorKind::kInvalidData, "{} is not {}", Quote(cell.text()), what);
}

Status Ambiguous(const Cell& cell, std::string_view doubt, std::string_view types) {
  return Error(ErrorKind::kInvalidData, "{} {}; say which in `source_types`: {}",
               Quote(cell.text()), doubt, types);
}

Result<std::string> BytesOfBase64(const Cell& cell) {
  std::string bytes;
  const std::string_view text = cell.text();
  // The library would take a point for padding, and so "12.0" for bytes.
  if (cell.kind() != Cell::Kind::kString || text.size() % 4 != 0 ||
      text.find_first_of(". ") != std::string_view::npos ||
      !absl::Base64Unescape({text.data(), text.size()}, &bytes))
    return NotSpeltAs(cell, "base64");
  return bytes;
}

Result<std::string> BytesOfLatin1(const Cell& cell) {
  std::string bytes;
  for (const char32_t code : DecodeUtf8(cell.text())) {
    if (code > 0xFF) return NotSpeltAs(cell, "bytes in ISO 8859-1");
    bytes += static_cast<char>(code);
  }
  return bytes;
}

// The digits of a big-endian number without a sign.
std::string DigitsOfBytes(std::string_view bytes) {
  std::string digits = "0";  // The lowest comes first.
  for (const char byte : bytes) {
    int carry = static_cast<uint8_t>(byte);
    for (char& digit : digits) {
      carry += (digit - '0') * 256;
      digit = static_cast<char>('0' + (carry % 10));
      carry /= 10;
    }
    for (; carry > 0; carry /= 10) digits += static_cast<char>('0' + (carry % 10));
  }
  std::ranges::reverse(digits);
  return digits;
}

// Takes big-endian two's complement.
std::string NumberOfBytes(std::string bytes, int32_t scale) {
  const bool is_negative = static_cast<uint8_t>(bytes[0]) >= 0x80;
  int carry = 1;
  for (size_t i = bytes.size(); is_negative && i > 0; --i) {
    carry += 0xFF - static_cast<uint8_t>(bytes[i - 1]);
    bytes[i - 1] = static_cast<char>(carry & 0xFF);
    carry >>= 8;
  }
  std::string text = DigitsOfBytes(bytes);
  if (scale < 0 && text != "0") text.append(-scale, '0');
  if (scale > 0) {
    text.insert(0, std::max<int64_t>(scale + 1 - std::ssize(text), 0), '0');
    text.insert(text.size() - scale, 1, '.');
  }
  return is_negative ? "-" + text : text;
}

// Debezium's counts for PostgreSQL's infinite timestamps, in whatever unit.
constexpr int64_t kInfiniteTicks = 9'223'372'036'825'200'000;
constexpr int64_t kMinusInfiniteTicks = -9'223'372'036'832'400'000;
// The dates of PostgreSQL, which has more than other sources. An infinite one overflows its count.
constexpr int64_t kFirstSourceDay = -2'440'588;
constexpr int64_t kLastSourceDay = 2'145'042'905;

Result<std::string> MomentOfTicks(const Cell& cell, const EventColumn& source) {
  const std::optional<int64_t> ticks = ParseNumber<int64_t>(cell.text());
  if (!ticks || cell.kind() != Cell::Kind::kNumber) return NotSpeltAs(cell, "a whole number");
  if (source.spelling == Spelling::kDays) {
    if (*ticks < kFirstSourceDay || *ticks > kLastSourceDay)
      return NotSpeltAs(cell, "the count of days of a finite date");
    return IsoDate(*ticks);
  }
  const auto nanos_per_tick = static_cast<int64_t>(PowerOfTen(9 - source.digits));
  const int64_t ticks_per_day = kMillisPerDay * kNanosPerMilli / nanos_per_tick;
  if (source.spelling == Spelling::kTimestamp) {
    if (*ticks == kInfiniteTicks) return "infinity";
    if (*ticks == kMinusInfiniteTicks) return "-infinity";
    return IsoDate(FloorDiv(*ticks, ticks_per_day)) + 'T' +
           IsoTime(FloorMod(*ticks, ticks_per_day) * nanos_per_tick);
  }
  // MySQL's times are durations of up to 35 days, with a sign.
  if (std::abs(*ticks / ticks_per_day) > 35) return NotSpeltAs(cell, "a time");
  return (*ticks < 0 ? "-" : "") + IsoTime(std::abs(*ticks) * nanos_per_tick);
}

// The parser of files would round a double and drop the zeros of a code, as a user who names the
// column's type expects. Here the source has changed that type.
bool LosesDigits(const Cell& cell, const EventColumn& source, TypeKind target) {
  if (!source.type) return false;
  const std::string_view text = cell.text();
  if (IsText(source.type->kind()) && IsInteger(target)) {
    const std::optional<int64_t> number = ParseNumber<int64_t>(text);
    return !number || std::to_string(*number) != text;
  }
  if (source.type->kind() != TypeKind::kDouble || target != TypeKind::kFloat) return false;
  const std::optional<double> wide = ParseNumber<double>(text);
  const std::optional<float> narrow = ParseNumber<float>(text);
  return wide && narrow && std::isfinite(*wide) && *wide != double{*narrow} &&
         wide != ParseNumber<double>(Format("{}", *narrow));
}

std::string JsonOfText(std::string_view text) { return Json(text).dump(); }

std::string JsonOfCell(const Cell& cell) {
  return cell.kind() == Cell::Kind::kString ? JsonOfText(cell.text()) : std::string(cell.text());
}

// The source of the items of an array or map, or of the field of a struct.
const EventColumn& SourceOfPart(const EventColumn& whole, std::string_view key) {
  static const EventColumn kUnstated;
  if (!whole.type) return kUnstated;
  if (whole.type->kind() != TypeKind::kRow) return whole.children[0];
  const auto field = std::ranges::find(whole.children, key, &EventColumn::name);
  return field == whole.children.end() ? kUnstated : *field;
}

// The same of a column's type. Text and VARIANT hold their parts as the source's types have them.
// Null if neither says what the part is.
const DataType* TargetOfPart(const DataType& whole, const EventColumn& part, std::string_view key) {
  const std::vector<DataField>& children = whole.children();
  if (children.empty() || whole.kind() == TypeKind::kVariant)
    return part.type ? &*part.type : nullptr;
  if (whole.kind() != TypeKind::kRow) return &children.back().type;
  const std::optional<size_t> field = NameIndex(NamesOf(children)).Find(key);
  return field ? &children[*field].type : nullptr;
}

}  // namespace

Result<Cell> ValueDecoder::Decode(const Cell& cell, const EventColumn& source,
                                  const DataType& target) {
  if (IsNull(cell)) return cell;
  switch (source.spelling) {
    case Spelling::kUnstated:
      return DecodeUnstated(cell, target);
    case Spelling::kJsonText:
      if (target.kind() == TypeKind::kVariant && cell.kind() == Cell::Kind::kString) {
        if (!JsonScanner::Parse(cell.text(), texts_)) return NotSpeltAs(cell, "valid JSON");
        // As a cell of CSV it is JSON text, in which `null` is a value and not the column's NULL.
        return Cell(Cell::Kind::kQuoted, cell.text());
      }
      [[fallthrough]];
    case Spelling::kPlain:
      if (IsBinary(target.kind())) return NotSpeltAs(cell, "bytes, by the type that it has");
      if (LosesDigits(cell, source, target.kind()))
        return NotSpeltAs(cell, "a value of " + target.WithNullable(true).ToString());
      return cell;
    case Spelling::kDays:
    case Spelling::kTime:
    case Spelling::kTimestamp: {
      ARROW_ASSIGN_OR_RAISE(std::string text, MomentOfTicks(cell, source));
      return Keep(Cell::Kind::kString, std::move(text));
    }
    case Spelling::kDecimal:
      return DecodeDecimal(cell, source.digits);
    case Spelling::kVariableDecimal:
      return DecodeVariableDecimal(cell);
    case Spelling::kBase64:
    case Spelling::kHex:
    case Spelling::kBits:
    case Spelling::kLatin1:
      return DecodeBytes(cell, source, target);
    case Spelling::kEnum:
    case Spelling::kSet:
      return DecodeLabels(cell, source);
    case Spelling::kNested:
      break;
  }
  return DecodeNested(cell, source, target);
}

// Only what no setting of Debezium could have meant otherwise is decoded.
Result<Cell> ValueDecoder::DecodeUnstated(const Cell& cell, const DataType& target) {
  const TypeKind kind = target.kind();
  if (cell.kind() == Cell::Kind::kNumber) {
    if (kind == TypeKind::kDate) return Decode(cell, {.spelling = Spelling::kDays}, target);
    if (kind == TypeKind::kTime)
      return Ambiguous(cell, "counts an unknown unit", "Time, MicroTime or NanoTime");
    if (IsTimestamp(kind)) {
      return Ambiguous(cell, "counts an unknown unit",
                       "Timestamp, MicroTimestamp or NanoTimestamp");
    }
  } else if (cell.kind() == Cell::Kind::kString) {
    if (IsBinary(kind)) return Ambiguous(cell, "may be base64 or hexadecimal", "bytes or hex");
    if (kind == TypeKind::kVariant) return Ambiguous(cell, "may be JSON or text", "Json or string");
    const std::string_view text = cell.text();
    const bool is_non_finite = text == "NaN" || text == "Infinity" || text == "-Infinity";
    if (IsNumeric(kind) && !is_non_finite)
      return Ambiguous(cell, "may be digits, or base64 of any scale", "string or Decimal(SCALE)");
  } else if (cell.kind() == Cell::Kind::kObject && IsScalar(kind)) {
    ARROW_ASSIGN_OR_RAISE(const auto members, MembersOf(cell, texts_, "scale", "value"));
    if (!IsNull(members[0]) && !IsNull(members[1])) return DecodeVariableDecimal(cell);
  } else if (cell.is_nested() && !IsScalar(kind) && kind != TypeKind::kVariant) {
    return DecodeNested(cell, {}, target);
  }
  return cell;
}

// With `decimal.format=NUMERIC` the converter writes a number.
Result<Cell> ValueDecoder::DecodeDecimal(const Cell& cell, int32_t scale) {
  if (cell.kind() == Cell::Kind::kNumber) return cell;
  ARROW_ASSIGN_OR_RAISE(std::string bytes, BytesOfBase64(cell));
  if (bytes.empty()) return NotSpeltAs(cell, "a decimal");
  if (std::ssize(bytes) > kMaxEncodedDecimalSize ||
      std::abs(int64_t{scale}) > kMaxEncodedDecimalSize) {
    return Error(ErrorKind::kInvalidData, "a decimal has at most {0} bytes, and a scale up to {0}",
                 kMaxEncodedDecimalSize);
  }
  return Keep(Cell::Kind::kNumber, NumberOfBytes(std::move(bytes), scale));
}

Result<Cell> ValueDecoder::DecodeVariableDecimal(const Cell& cell) {
  ARROW_ASSIGN_OR_RAISE(const auto members, MembersOf(cell, texts_, "scale", "value"));
  const std::optional<int32_t> scale = ParseNumber<int32_t>(members[0].text());
  if (!scale || members[1].kind() != Cell::Kind::kString)
    return NotSpeltAs(cell, "a decimal with its scale");
  return DecodeDecimal(members[1], *scale);
}

Result<Cell> ValueDecoder::DecodeBytes(const Cell& cell, const EventColumn& source,
                                       const DataType& target) {
  const bool are_bits = source.spelling == Spelling::kBits;
  const bool is_number = are_bits && IsNumeric(target.kind());
  if (!IsBinary(target.kind()) && !is_number)
    return Error(ErrorKind::kInvalidData, "bytes are not a value of {}", target.ToString());
  if (source.spelling == Spelling::kHex) return cell;
  ARROW_ASSIGN_OR_RAISE(std::string bytes, source.spelling == Spelling::kLatin1
                                               ? BytesOfLatin1(cell)
                                               : BytesOfBase64(cell));
  if (are_bits) {
    // A string of bits without a fixed length says that it has the most there can be.
    const int64_t size = (int64_t{source.digits} + 7) / 8;
    if (size > std::ssize(bytes) && size <= kMaxEncodedDecimalSize) bytes.resize(size);
    std::ranges::reverse(bytes);
  }
  if (!is_number) return Keep(Cell::Kind::kString, absl::BytesToHexString(bytes));
  if (std::ssize(bytes) > kMaxEncodedDecimalSize) return NotSpeltAs(cell, "a number");
  return Keep(Cell::Kind::kNumber, DigitsOfBytes(bytes));
}

// Some producers of Canal's format send the labels themselves.
Result<Cell> ValueDecoder::DecodeLabels(const Cell& cell, const EventColumn& source) {
  const std::vector<std::string>& labels = source.labels;
  const std::optional<int64_t> with_sign = ParseNumber<int64_t>(cell.text());
  const std::optional<uint64_t> number =
      with_sign ? static_cast<uint64_t>(*with_sign) : ParseNumber<uint64_t>(cell.text());
  if (!number) return cell;
  if (source.spelling == Spelling::kEnum) {
    if (*number > labels.size()) return NotSpeltAs(cell, "the number of a label of its enum");
    return Keep(Cell::Kind::kString, *number == 0 ? "" : labels[*number - 1]);
  }
  std::vector<std::string> chosen;
  for (size_t bit = 0; bit < 64; ++bit) {
    if (((*number >> bit) & 1U) == 0) continue;
    if (bit >= labels.size()) return NotSpeltAs(cell, "the bits of labels of its set");
    chosen.push_back(labels[bit]);
  }
  return Keep(Cell::Kind::kString, JoinText(chosen, ","));
}

// Each level goes down in the source's type or in the column's, so the depth is bounded.
Result<Cell> ValueDecoder::DecodeNested(const Cell& cell, const EventColumn& source,
                                        const DataType& target) {
  std::string text;
  const auto add = [&](std::string_view key, const Cell& value) -> Status {
    const EventColumn& part = SourceOfPart(source, key);
    // The parser refuses a field that its ROW lacks.
    const DataType* part_target = TargetOfPart(target, part, key);
    ValueDecoder decoder;
    ARROW_ASSIGN_OR_RAISE(const Cell decoded, part_target == nullptr
                                                  ? value
                                                  : decoder.Decode(value, part, *part_target));
    if (!text.empty()) text += ',';
    if (cell.kind() == Cell::Kind::kObject) text += JsonOfText(key) + ':';
    text += JsonOfCell(decoded);
    return text.size() > kMaxDecodedBytes ? Status::CapacityError("too much text") : Status::OK();
  };
  if (cell.kind() == Cell::Kind::kObject) {
    ARROW_RETURN_NOT_OK(VisitMembers(cell, texts_, add));
    return Keep(cell.kind(), '{' + text + '}');
  }
  ARROW_RETURN_NOT_OK(VisitElements(cell, texts_, [&](const Cell& item) { return add("", item); }));
  return Keep(cell.kind(), '[' + text + ']');
}

Result<Cell> ValueDecoder::Keep(Cell::Kind kind, std::string text) {
  size_bytes_ += text.size();
  if (size_bytes_ > kMaxDecodedBytes) return Status::CapacityError("too much text");
  return Cell(kind, texts_.emplace_back(std::move(text)));
}

}  // namespace headrace
