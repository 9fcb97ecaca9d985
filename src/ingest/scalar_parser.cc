#include "ingest/scalar_parser.h"

#include <cstdlib>
#include <limits>
#include <utility>

#include <arrow/builder.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/scalar_cast.h"
#include "columns/text/full_width.h"
#include "columns/text/number_text.h"
#include "types/arrow_mapping.h"
#include "types/decimals.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Up to 18 digits with an optional minus and point: nearly every number in nearly every file.
struct ShortNumber {
  static ShortNumber Parse(std::string_view text, char mark) {
    const bool is_negative = text.starts_with('-');
    text.remove_prefix(is_negative ? 1 : 0);
    if (text.empty() || text.size() > 18 || !IsDigit(text[0])) return {};
    int64_t digits = 0;
    size_t point = text.size();
    for (size_t i = 0; i < text.size(); ++i) {
      if (IsDigit(text[i])) {
        digits = (digits * 10) + (text[i] - '0');
      } else if (text[i] != mark || std::exchange(point, i) != text.size()) {
        return {};
      }
    }
    return {is_negative ? -digits : digits,
            static_cast<int32_t>(text.size() - std::min(point + 1, text.size()))};
  }

  bool is_valid() const { return scale >= 0; }

  int64_t digits = 0;
  int32_t scale = -1;  // GCC would return a std::optional through memory, which stalls.
};

class ScalarParser {
 public:
  ScalarParser(std::span<const Cell> cells, const DataType& type, const Notation& notation,
               Faults& faults)
      : cells_(cells), type_(&type), notation_(&notation), faults_(&faults) {}

  Result<ArrayPtr> Parse() {
    switch (type_->kind()) {
      case TypeKind::kBoolean:
        return Parse<arrow::BooleanBuilder>(ParseBoolean);
      case TypeKind::kTinyInt:
        return Parse<arrow::Int8Builder>([this](auto text) { return ToInteger<int8_t>(text); });
      case TypeKind::kSmallInt:
        return Parse<arrow::Int16Builder>([this](auto text) { return ToInteger<int16_t>(text); });
      case TypeKind::kInt:
        return Parse<arrow::Int32Builder>([this](auto text) { return ToInteger<int32_t>(text); });
      case TypeKind::kBigInt:
        return Parse<arrow::Int64Builder>([this](auto text) { return ToInteger<int64_t>(text); });
      case TypeKind::kFloat:
        return Parse<arrow::FloatBuilder>([this](auto text) { return ToFloat<float>(text); });
      case TypeKind::kDouble:
        return Parse<arrow::DoubleBuilder>([this](auto text) { return ToFloat<double>(text); });
      case TypeKind::kDecimal:
        return Parse<arrow::Decimal128Builder>([this](auto text) { return ToDecimal(text); });
      case TypeKind::kDate:
        return Parse<arrow::Date32Builder>([this](auto text) { return ToDate(text); });
      case TypeKind::kTime:
        return Parse<arrow::Time32Builder>([this](auto text) { return ToMillisOfDay(text); });
      case TypeKind::kTimestamp:
      case TypeKind::kZonedTimestamp:
        return Parse<arrow::TimestampBuilder>([this](auto text) { return ToTicks(text); });
      default:
        return IsText(type_->kind()) ? CopyText() : ParseBytes();
    }
  }

 private:
  template <typename Builder, typename ParseText>
  Result<ArrayPtr> Parse(const ParseText& parse) {
    Builder builder(ToArrowType(*type_), DataPool());
    ARROW_RETURN_NOT_OK(builder.Reserve(std::ssize(cells_)));
    for (const Cell& cell : cells_) {
      const std::string_view text = TrimCell(cell.text());
      is_json_number_ = cell.kind() == Cell::Kind::kNumber;
      const bool is_null = text.empty() || cell.kind() == Cell::Kind::kNull ||
                           (notation_->null_texts && notation_->IsNullWord(text));
      const auto value = is_null ? std::nullopt : parse(text);
      if (value) {
        builder.UnsafeAppend(*value);
        continue;
      }
      if (is_null || notation_->IsNullWord(text)) {
        builder.UnsafeAppendNull();
      } else {
        AppendNarrowed(cell, parse, builder);
      }
    }
    return builder.Finish();
  }

  // A cell that has failed may be in full-width characters. Others do not pay for this.
  template <typename Builder, typename ParseText>
  [[gnu::noinline]] void AppendNarrowed(const Cell& cell, const ParseText& parse,
                                        Builder& builder) {
    const std::string narrow = NarrowFullWidth(cell.text());
    const std::string_view text = TrimCell(narrow);
    if (const auto value = text.empty() ? std::nullopt : parse(text)) {
      builder.UnsafeAppend(*value);
      return;
    }
    builder.UnsafeAppendNull();
    if (!text.empty()) faults_->Add(&cell - cells_.data(), [&] { return FaultOf(cell, text); });
  }

  Result<ArrayPtr> CopyText() const {
    arrow::StringBuilder builder(DataPool());
    int64_t size_bytes = 0;
    for (const Cell& cell : cells_) size_bytes += std::ssize(cell.text());
    ARROW_RETURN_NOT_OK(builder.Reserve(std::ssize(cells_)));
    ARROW_RETURN_NOT_OK(builder.ReserveData(size_bytes));
    for (const Cell& cell : cells_) {
      if (notation_->IsNullText(cell)) {
        builder.UnsafeAppendNull();
      } else {
        builder.UnsafeAppend(cell.text());
      }
    }
    return builder.Finish();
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

  ShortNumber ToShortNumber(std::string_view text) const {
    const ShortNumber number = ShortNumber::Parse(text, mark());
    return number.scale == 3 && IsAmbiguous(text) ? ShortNumber() : number;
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
    if (const ShortNumber number = ToShortNumber(text);
        number.scale == 0 && std::in_range<Integer>(number.digits))
      return static_cast<Integer>(number.digits);
    const std::optional<Int128> number = ToUnscaled(text, 0);
    if (!number || *number != static_cast<Integer>(*number)) return std::nullopt;
    return static_cast<Integer>(*number);
  }

  std::optional<arrow::Decimal128> ToDecimal(std::string_view text) const {
    const ShortNumber quick = ToShortNumber(text);
    const int32_t scale = type_->scale();
    const std::optional<Int128> number = quick.is_valid() && quick.scale <= scale && scale <= 18
                                             ? quick.digits * PowerOfTen(scale - quick.scale)
                                             : ToUnscaled(text, scale);
    const Int128 limit = PowerOfTen(type_->precision());
    if (!number || *number >= limit || *number <= -limit) return std::nullopt;
    return ToDecimal128(*number);
  }

  template <typename Float>
  std::optional<Float> ToFloat(std::string_view text) const {
    // Both sides of the division are exact, so it rounds once. Zero is left out for its sign.
    constexpr int64_t kExact = int64_t{1} << std::numeric_limits<Float>::digits;
    if (const ShortNumber number = ToShortNumber(text);
        number.digits != 0 && std::abs(number.digits) < kExact && number.scale <= 10)
      return static_cast<Float>(number.digits) /
             static_cast<Float>(static_cast<int64_t>(PowerOfTen(number.scale)));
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
