#include "ingest/text/scalar_parser.h"

#include <memory>
#include <optional>
#include <utility>

#include <arrow/array/builder_binary.h>
#include <arrow/array/util.h>
#include <arrow/buffer_builder.h>
#include <arrow/util/bit_util.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/scalar_cast.h"
#include "columns/text/full_width.h"
#include "columns/text/iso_time.h"
#include "columns/text/number_text.h"
#include "columns/text/short_number.h"
#include "types/arrow_mapping.h"
#include "types/decimals.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

class ScalarParser {
 public:
  ScalarParser(std::span<const Cell> cells, const DataType& type, const Notation& notation,
               Faults& faults)
      : cells_(cells), type_(&type), notation_(&notation), faults_(&faults) {}

  Result<ArrayPtr> Parse() {
    switch (type_->kind()) {
      case TypeKind::kBoolean:
        return ParseBooleans();
      case TypeKind::kTinyInt:
        return ParseIntegers<int8_t>();
      case TypeKind::kSmallInt:
        return ParseIntegers<int16_t>();
      case TypeKind::kInt:
        return ParseIntegers<int32_t>();
      case TypeKind::kBigInt:
        return ParseIntegers<int64_t>();
      case TypeKind::kFloat:
        return ParseFloats<float>();
      case TypeKind::kDouble:
        return ParseFloats<double>();
      case TypeKind::kDecimal:
        return ParseDecimals();
      case TypeKind::kDate:
        return ParseDates();
      case TypeKind::kTime:
        return ToArray(ParseAll<int32_t>([](const Cell&, int32_t&) { return false; },
                                         [this](auto text) { return ToMillisOfDay(text); }));
      case TypeKind::kTimestamp:
      case TypeKind::kZonedTimestamp:
        return ParseTimestamps();
      default:
        return IsText(type_->kind()) ? CopyText() : ParseBytes();
    }
  }

 private:
  // `parse_usual(cell, value)` is a short cut, which returns false for all but the most usual
  // spellings. `parse_any` takes trimmed text.
  template <typename T, typename ParseUsual, typename ParseAny>
  [[gnu::flatten]] std::shared_ptr<arrow::Buffer> ParseAll(const ParseUsual& parse_usual,
                                                           const ParseAny& parse_any) {
    PodVector<T> values;
    T* value = values.Extend(cells_.size());
    for (const Cell& cell : cells_) {
      const bool may_be_null =
          cell.text().empty() || (notation_->null_texts && notation_->IsNullWord(cell.text()));
      if (may_be_null || !parse_usual(cell, *value)) *value = ParseCell<T>(cell, parse_any);
      ++value;
    }
    return values.Release();
  }

  template <typename T, typename ParseAny>
  [[gnu::noinline]] T ParseCell(const Cell& cell, const ParseAny& parse) {
    const std::string_view text = TrimCell(cell.text());
    is_json_number_ = cell.kind() == Cell::Kind::kNumber;
    const bool is_null = text.empty() || cell.kind() == Cell::Kind::kNull ||
                         (notation_->null_texts && notation_->IsNullWord(text));
    std::optional<T> value;
    if (!is_null) value = parse(text);
    if (!value && !is_null && !notation_->IsNullWord(text)) value = ParseNarrowed<T>(cell, parse);
    if (!value) SetNull(cell);
    return value.value_or(T());
  }

  // A cell that has failed may be in full-width characters. Others do not pay for this.
  template <typename T, typename ParseAny>
  [[gnu::noinline]] std::optional<T> ParseNarrowed(const Cell& cell, const ParseAny& parse) {
    const std::string narrow = NarrowFullWidth(cell.text());
    const std::string_view text = TrimCell(narrow);
    if (text.empty()) return std::nullopt;
    const std::optional<T> value = parse(text);
    if (!value) faults_->Add(&cell - cells_.data(), [&] { return FaultOf(cell, text); });
    return value;
  }

  void SetNull(const Cell& cell) {
    if (null_count_++ == 0) validity_.Fill(arrow::bit_util::BytesForBits(std::ssize(cells_)), 0xFF);
    arrow::bit_util::ClearBit(validity_.data(), &cell - cells_.data());
  }

  template <typename... Buffer>
  ArrayPtr ToArray(Buffer... buffers) {
    return arrow::MakeArray(arrow::ArrayData::Make(
        IsText(type_->kind()) ? arrow::utf8() : ToArrowType(*type_), std::ssize(cells_),
        {null_count_ > 0 ? validity_.Release() : nullptr, std::move(buffers)...}, null_count_));
  }

  Result<ArrayPtr> ParseBooleans() {
    const auto usual = [](const Cell& cell, bool& value) {
      value = cell.text() == "true";
      return value || cell.text() == "false";
    };
    const std::shared_ptr<arrow::Buffer> bytes = ParseAll<bool>(usual, ParseBoolean);
    arrow::TypedBufferBuilder<bool> bits(DataPool());
    ARROW_RETURN_NOT_OK(bits.Append(bytes->data(), bytes->size()));
    ARROW_ASSIGN_OR_RAISE(auto values, bits.Finish());
    return ToArray(std::move(values));
  }

  template <typename Integer>
  ArrayPtr ParseIntegers() {
    return ToArray(ParseAll<Integer>(
        [this](const Cell& cell, Integer& value) { return ToShortNumber(cell).ToInteger(value); },
        [this](auto text) { return ToInteger<Integer>(text); }));
  }

  template <typename Float>
  ArrayPtr ParseFloats() {
    return ToArray(ParseAll<Float>(
        [this](const Cell& cell, Float& value) { return ToShortNumber(cell).ToFloat(value); },
        [this](auto text) { return ToFloat<Float>(text); }));
  }

  ArrayPtr ParseDecimals() {
    const auto usual = [this, scale = type_->scale(), limit = PowerOfTen(type_->precision())](
                           const Cell& cell, Int128& value) {
      return ToShortNumber(cell).ToUnscaled(scale, value) && value < limit && value > -limit;
    };
    return ToArray(ParseAll<Int128>(usual, [this](auto text) { return ToDecimal(text); }));
  }

  ArrayPtr ParseDates() {
    const auto usual = [this](const Cell& cell, int32_t& value) {
      Moment moment;
      if (!notation_->time_formats.empty() || !ParseIso(cell.text(), moment)) return false;
      value = moment.day_first.value_or(0);
      return !moment.nanos_of_day;
    };
    return ToArray(ParseAll<int32_t>(usual, [this](auto text) { return ToDate(text); }));
  }

  ArrayPtr ParseTimestamps() {
    const auto usual = [this, unit = TicksPerSecond(*type_), zoned = is_zoned()](const Cell& cell,
                                                                                 int64_t& value) {
      Moment moment;
      if (!notation_->time_formats.empty() || !ParseIso(cell.text(), moment)) return false;
      const std::optional<int64_t> ticks = moment.Ticks(moment.day_first.value_or(0), unit);
      value = ticks.value_or(0);
      return ticks && moment.offset_seconds.has_value() == zoned;
    };
    return ToArray(ParseAll<int64_t>(usual, [this](auto text) { return ToTicks(text); }));
  }

  [[gnu::flatten]] ArrayPtr CopyText() {
    size_t size_bytes = 0;
    for (const Cell& cell : cells_) size_bytes += cell.text().size();
    ByteVector bytes;
    uint8_t* const start = bytes.Extend(size_bytes);
    PodVector<int32_t> offsets;
    int32_t* offset = offsets.Extend(cells_.size() + 1);
    int32_t end = *offset++ = 0;
    for (const Cell& cell : cells_) {
      if (notation_->IsNullText(cell)) {
        SetNull(cell);
      } else {
        CopyBytes(start + end, cell.text());
        end += static_cast<int32_t>(cell.text().size());
      }
      *offset++ = end;
    }
    bytes.Truncate(end);
    return ToArray(offsets.Release(), bytes.Release());
  }

  Result<ArrayPtr> ParseBytes() const {
    arrow::BinaryBuilder builder(DataPool());
    for (const Cell& cell : cells_) {
      const bool is_null = notation_->IsNullText(cell);
      const std::optional<std::string> bytes =
          is_null ? std::nullopt : ParseHex(TrimCell(cell.text()));
      if (!is_null && !bytes)
        faults_->Add(&cell - cells_.data(),
                     [&] { return Quote(cell.text()) + " is not bytes in hexadecimal"; });
      ARROW_RETURN_NOT_OK(bytes ? builder.Append(*bytes) : builder.AppendNull());
    }
    return builder.Finish();
  }

  char mark() const { return is_json_number_ ? '.' : notation_->decimal_mark.value_or('.'); }

  // Three decimals are so odd in an integer that no mark is assumed for it.
  bool IsAmbiguous(std::string_view text) const {
    if (is_json_number_ || notation_->decimal_mark) return false;
    return IsInteger(type_->kind()) ? FitsBothMarks(text) : notation_->IsAmbiguousNumber(text);
  }

  // Three decimals may be a group of thousands, which only a closer look can tell.
  ShortNumber ToShortNumber(const Cell& cell) const {
    if (cell.kind() == Cell::Kind::kNumber) return ShortNumber::Parse(cell.text(), '.');
    const ShortNumber number =
        ShortNumber::Parse(cell.text(), notation_->decimal_mark.value_or('.'));
    const bool may_be_group = !notation_->decimal_mark && notation_->doubts_points;
    return number.scale == 3 && may_be_group ? ShortNumber() : number;
  }

  std::optional<std::string> ToPlain(std::string_view text) const {
    if (!IsAmbiguous(text)) return PlainNumber(text, mark());
    // Under the mark that the separator suggests, "1,234" is whole. Under the other it is not.
    const char likely_mark = notation_->has_semicolons ? ',' : '.';
    const bool is_grouped = IsInteger(type_->kind()) &&
                            text.find("000") == std::string_view::npos &&
                            text.find(likely_mark) == std::string_view::npos;
    return is_grouped ? PlainNumber(text, likely_mark) : std::nullopt;
  }

  std::optional<Int128> ToUnscaled(std::string_view text, int32_t scale) const {
    const std::optional<std::string> plain = ToPlain(text);
    const auto number = plain ? ScaleNumber(*plain, scale) : std::nullopt;
    if (!number || !number->is_exact || IsRoundedId(*plain, *number, scale)) return std::nullopt;
    return number->Signed(number->magnitude);
  }

  // A spreadsheet shows 1234567890123 as 1.23457E+12, and saves what it shows.
  static bool IsRoundedId(std::string_view plain, const ScaledNumber& number, int32_t scale) {
    const size_t point = plain.find('.');
    const size_t exponent = plain.find("e+");
    if (scale != 0 || exponent == std::string_view::npos || point > exponent) return false;
    const int64_t zeros = ParseNumber<int64_t>(plain.substr(exponent + 2)).value_or(0) -
                          static_cast<int64_t>(exponent - point - 1);
    return zeros > 0 && number.magnitude >= PowerOfTen(11);
  }

  template <typename Integer>
  std::optional<Integer> ToInteger(std::string_view text) const {
    const std::optional<Int128> number = ToUnscaled(text, 0);
    if (!number || *number != static_cast<Integer>(*number)) return std::nullopt;
    return static_cast<Integer>(*number);
  }

  std::optional<Int128> ToDecimal(std::string_view text) const {
    const std::optional<Int128> number = ToUnscaled(text, type_->scale());
    const Int128 limit = PowerOfTen(type_->precision());
    return number && *number < limit && *number > -limit ? number : std::nullopt;
  }

  template <typename Float>
  std::optional<Float> ToFloat(std::string_view text) const {
    const bool is_plain = mark() == '.' && !notation_->doubts_points && IsDigit(text.back());
    if (const auto number = is_plain ? ParseNumber<Float>(text) : std::nullopt) return number;
    if (const std::optional<std::string> plain = ToPlain(text)) return ParseNumber<Float>(*plain);
    return ParseNonFinite(text);
  }

  std::optional<Moment> MomentOf(std::string_view text) const {
    return notation_->ReadMoment(text, /*takes_epoch=*/IsTimestamp(type_->kind()));
  }

  std::optional<int32_t> DayOf(const std::optional<Moment>& moment) const {
    if (!moment || (moment->lacks_century && !notation_->takes_short_years)) return std::nullopt;
    return moment->Day(notation_->date_order);
  }

  std::optional<int32_t> ToDate(std::string_view text) const {
    const std::optional<Moment> moment = MomentOf(text);
    const bool has_time = moment && (moment->nanos_of_day.value_or(0) != 0 ||
                                     moment->offset_seconds.value_or(0) != 0);
    return has_time ? std::nullopt : DayOf(moment);
  }

  std::optional<int32_t> ToMillisOfDay(std::string_view text) const {
    const std::optional<int64_t> nanos = notation_->ReadTimeOfDay(text);
    if (!nanos || *nanos % kNanosPerMilli != 0) return std::nullopt;
    return static_cast<int32_t>(*nanos / kNanosPerMilli);
  }

  bool is_zoned() const { return type_->kind() == TypeKind::kZonedTimestamp; }

  std::optional<int64_t> ToTicks(std::string_view text) const {
    const std::optional<Moment> moment = MomentOf(text);
    const std::optional<int32_t> day = DayOf(moment);
    if (!day) return std::nullopt;
    const std::optional<int64_t> ticks = moment->Ticks(*day, TicksPerSecond(*type_));
    if (!ticks || moment->offset_seconds.has_value() == is_zoned()) return ticks;
    const Result<int64_t> converted = ConvertByZone(*ticks);
    return converted.ok() ? std::optional(*converted) : std::nullopt;
  }

  // For the ticks of a cell that has an offset where the type has no zone, or the reverse.
  Result<int64_t> ConvertByZone(int64_t ticks) const {
    if (!notation_->zone) {
      return Error(ErrorKind::kInvalidData, "it has {}",
                   is_zoned()
                       ? "no offset from UTC; `time_zone` says which zone it is in"
                       : "an offset from UTC; `time_zone` stores it as that zone's clocks show it");
    }
    return is_zoned() ? notation_->zone->ToInstant(ticks, TicksPerSecond(*type_))
                      : notation_->zone->ToWallClock(ticks, TicksPerSecond(*type_));
  }

  // `text` is that of the cell, as it was parsed.
  std::string FaultOf(const Cell& cell, std::string_view text) const {
    std::string fault = NoValueOf(*type_, cell);
    if (IsNumeric(type_->kind())) {
      if (IsAmbiguous(text)) return Format("{} {}", Quote(text), kAmbiguousNumber);
      const bool has_other_mark =
          !PlainNumber(text, mark()) && PlainNumber(text, mark() == '.' ? ',' : '.');
      return fault + (has_other_mark
                          ? Format(" with the decimal mark '{}', which `decimal` sets", mark())
                          : "");
    }
    return type_->kind() == TypeKind::kBoolean ? fault : FaultOfTime(std::move(fault), text);
  }

  // Adds to `fault` why `text` is no date, time or timestamp, as far as that is known.
  std::string FaultOfTime(std::string fault, std::string_view text) const {
    const bool is_time = type_->kind() == TypeKind::kTime;
    if (is_time && notation_->ReadTimeOfDay(text)) return fault.append(HiddenLimitOf(*type_));
    const TimeFormats& formats = notation_->time_formats;
    if ((is_time ? formats.ReadTimeOfDay(text) : formats.ReadDate(text)).is_contested)
      return Quote(text) + " has different values under two patterns of `time_format`";
    const std::optional<Moment> moment = is_time ? std::nullopt : MomentOf(text);
    if (!moment && !notation_->suggests_time_format) return fault;
    if (!moment) {
      return fault + (formats.empty() ? "; `time_format` takes a pattern for other spellings"
                                      : ", and fits no `time_format`");
    }
    if (moment->lacks_century && !notation_->takes_short_years)
      return Quote(text) +
             " has a year of two digits; give `date_order` to have it read as 1969 to 2068";
    const std::optional<int32_t> day = DayOf(moment);
    if (!day) {
      return notation_->date_order
                 ? fault + " in this file's order of day and month, which `date_order` sets"
                 : Format("{} {}", Quote(text), kAmbiguousDate);
    }
    if (type_->kind() == TypeKind::kDate)
      return fault + ", since it has a time or an offset from UTC";
    const std::optional<int64_t> ticks = moment->Ticks(*day, TicksPerSecond(*type_));
    if (!ticks) return fault.append(HiddenLimitOf(*type_));
    return Format("{}, since {}", fault, ConvertByZone(*ticks).status().message());
  }

  std::span<const Cell> cells_;
  const DataType* type_;
  const Notation* notation_;
  Faults* faults_;
  // Whether the cell at hand is a JSON number. Those have a point in any notation.
  bool is_json_number_ = false;
  ByteVector validity_;  // Empty until there is a null.
  int64_t null_count_ = 0;
};

}  // namespace

Result<ArrayPtr> ParseScalars(std::span<const Cell> cells, const DataType& type,
                              const Notation& notation, Faults& faults) {
  return ScalarParser(cells, type, notation, faults).Parse();
}

std::string NoValueOf(const DataType& type, const Cell& cell) {
  // A ROW may have thousands of fields, and as many records may fail to be one.
  if (ContainsKind(type, TypeKind::kRow)) {
    const bool is_array = type.kind() == TypeKind::kArray;
    return Format("{} is not a JSON {}", Quote(cell.text()), is_array ? "array" : "object");
  }
  return Format("{} is not a value of {}", Quote(cell.text()), type.WithNullable(true).ToString());
}

}  // namespace headrace
