#include "ingest/infer/shape.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "columns/text/full_width.h"
#include "columns/text/iso_time.h"
#include "columns/text/number_text.h"
#include "columns/text/short_number.h"
#include "ingest/json/json_scanner.h"
#include "types/nesting.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Numbers have a bit under each decimal mark, and Settle leaves its verdict in those of the point.
constexpr uint32_t kBoolean = 1U << 0;
constexpr uint32_t kBigInt = 1U << 1;
constexpr uint32_t kDouble = 1U << 2;
constexpr int kCommaShift = 2;
constexpr uint32_t kDate = 1U << 5;
constexpr uint32_t kTime = 1U << 6;
constexpr uint32_t kMicros = 1U << 7;
constexpr uint32_t kNanos = 1U << 8;
constexpr int kZoneShift = 2;
constexpr uint32_t kArray = 1U << 11;
constexpr uint32_t kObject = 1U << 12;
// Not a type: every cell fits a stated pattern, so the column is no number even if it could be.
constexpr uint32_t kStated = 1U << 13;

constexpr uint32_t kPointNumbers = kBigInt | kDouble;
constexpr uint32_t UnderBothMarks(uint32_t types) { return types | (types << kCommaShift); }
constexpr uint32_t kNumbers = UnderBothMarks(kPointNumbers);
constexpr uint32_t kMoments = kDate | kMicros | kNanos | ((kMicros | kNanos) << kZoneShift);

// In order of preference.
constexpr auto kScalarTypes = std::to_array<std::pair<uint32_t, std::string_view>>({
    {kBoolean, "BOOLEAN"},
    {kBigInt, "BIGINT"},
    {kDouble, "DOUBLE"},
    {kDate, "DATE"},
    {kTime, "TIME(3)"},
    {kMicros, "TIMESTAMP(6)"},
    {kMicros << kZoneShift, "TIMESTAMP_LTZ(6)"},
    {kNanos, "TIMESTAMP(9)"},
    {kNanos << kZoneShift, "TIMESTAMP_LTZ(9)"},
});

// An object with more distinct keys than this is a map.
constexpr size_t kMaxRowFields = 1000;

// Ample for the most columns, and for objects that have yet to turn out to be maps.
constexpr size_t kMaxShapeBytes = size_t{48} << 20;

constexpr int kValuesAfterMisfit = 32;
// One character more than a message shows, so that the message can mark the cut.
constexpr size_t kExampleSize = 81;

size_t MemoryOfField(std::string_view name) { return sizeof(Shape::Field) + (2 * name.size()); }

// NaN is a value of a DOUBLE and a null of the others, so it tells no more than a null.
bool TellsNothing(const Cell& cell, const Notation& notation) {
  return cell.is_csv() && notation.IsNullWord(TrimCell(cell.text()));
}

uint32_t TypesOfPlain(const std::optional<std::string>& plain) {
  if (!plain) return 0;
  return (*plain != "-0" && ParseNumber<int64_t>(*plain) ? kBigInt : 0) |
         (SurvivesAsDouble(*plain) ? kDouble : 0);
}

// The size of the fraction, if `text` is digits with an optional minus and point, and a DOUBLE or
// else both that and a BIGINT are sure to give it back. Otherwise -1.
int ScaleIfUsual(std::string_view text) {
  constexpr size_t kSafeSize = 15;
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || !IsDigit(digits.back()) ||
      (digits[0] == '0' && digits.size() > 1 && digits[1] != '.'))
    return -1;
  if (digits.size() <= kSafeSize) return ShortNumber::Parse(text, '.').scale;
  const size_t point = std::ranges::find_if_not(digits, IsDigit) - digits.begin();
  if (point == 0 || point == digits.size() || digits[point] != '.') return -1;
  const std::string_view fraction = digits.substr(point + 1);
  return std::ranges::all_of(fraction, IsDigit) && SurvivesAsDouble(text)
             ? static_cast<int>(fraction.size())
             : -1;
}

uint32_t TypesOfUsualJsonNumber(std::string_view text) {
  const int scale = ScaleIfUsual(text);
  if (scale < 0) return 0;
  return scale == 0 ? kNumbers : UnderBothMarks(kDouble);
}

uint32_t TypesOfTime(std::optional<int64_t> nanos) {
  return nanos && *nanos % kNanosPerMilli == 0 ? kTime : 0;
}

// With a stated zone every timestamp is an instant, so cells with and without offsets may mix.
uint32_t TypesOfDate(const Moment& moment, const Notation& notation) {
  const int32_t day = moment.day_first.value_or(moment.month_first.value_or(0));
  const uint32_t timestamps = (moment.Ticks(day, 1'000'000) ? kMicros : 0) |
                              (moment.Ticks(day, 1'000'000'000) ? kNanos : 0);
  return (moment.offset_seconds || notation.zone ? timestamps << kZoneShift : timestamps) |
         (moment.nanos_of_day ? 0 : kDate);
}

// A cell that two patterns contest is a date or time all the same, which the parser refuses.
uint32_t TypesByPatterns(std::string_view text, const Notation& notation) {
  const TimeFormats::Reading date = notation.time_formats.ReadDate(text);
  const TimeFormats::Reading time = notation.time_formats.ReadTimeOfDay(text);
  uint32_t types = (date.is_contested ? kMoments : 0) | (time.is_contested ? kTime : 0);
  if (date.moment) types |= TypesOfDate(*date.moment, notation);
  if (time.moment) types |= TypesOfTime(time.moment->nanos_of_day);
  return types == 0 ? 0 : types | kStated;
}

// "20260102" may be a code, also in full-width digits.
bool IsAllDigits(std::string_view text) {
  if (text.size() > 4 && text[4] == '-') return false;
  return std::ranges::all_of(Trim(NarrowFullWidth(text)), IsDigit);
}

// "12:30" may be a score, and "1时30分" a duration.
bool LooksLikeTimeOfDay(std::string_view text) {
  return CountCodePoints(text) >= 8 || text.ends_with("秒") || text.ends_with("초");
}

uint32_t TypesOfJson(const Cell& cell) {
  if (cell.kind() == Cell::Kind::kBoolean) return kBoolean;
  if (cell.is_nested()) return cell.kind() == Cell::Kind::kArray ? kArray : kObject;
  if (!IsDigit(cell.text().back())) return UnderBothMarks(kDouble);
  return UnderBothMarks(IsOnlyANumber(cell.text()) ||
                                cell.text().find_first_of("eE") != std::string_view::npos
                            ? TypesOfPlain(std::string(cell.text()))
                            : 0);
}

}  // namespace

Status Shape::Add(const Cell& cell, const Notation& notation, Place place) {
  return AddUsual(cell, notation) ? Status::OK() : AddAny(cell, notation, place);
}

Status Shape::AddColumn(std::string_view name, std::span<const Cell> cells,
                        const Notation& notation) {
  const Place place = {0, &memory_bytes_};
  Shape& field = FieldNamed(name, place);
  while (true) {
    cells = cells.subspan(field.AddWhileUsual(cells, notation));
    if (cells.empty()) return LimitFields(place);
    ARROW_RETURN_NOT_OK(field.AddAny(cells.front(), notation, place.Inside()));
    cells = cells.subspan(1);
  }
}

// Returns how many cells it has added.
[[gnu::flatten]] size_t Shape::AddWhileUsual(std::span<const Cell> cells,
                                             const Notation& notation) {
  if (is_final()) return cells.size();
  size_t count = 0;
  while (count < cells.size() && AddUsual(cells[count], notation)) ++count;
  return count;
}

// Does what AddAny would for the cells that most files are made of, and returns false for others.
bool Shape::AddUsual(const Cell& cell, const Notation& notation) {
  if (cell.kind() == Cell::Kind::kNull || is_final()) return true;
  if (!has_values() || notation.null_texts) return false;
  const std::string_view text = cell.text();
  if (text.empty()) return cell.is_csv();
  uint32_t types = 0;
  if ((types_ & (kDouble | kMoments | kTime)) == kDouble) {
    if (cell.is_csv()) types = TypesOfUsualNumber(text);
    if (cell.kind() == Cell::Kind::kNumber) types = TypesOfUsualJsonNumber(text);
  } else if (types_ == kBoolean) {
    if (cell.kind() != Cell::Kind::kString && (text == "true" || text == "false")) types = kBoolean;
  } else if (Moment moment; notation.time_formats.empty() && ParseIso(text, moment)) {
    types = TypesOfDate(moment, notation);
  }
  if ((types_ & types) == 0) return false;
  types_ &= types;
  ++value_count_;
  return true;
}

bool Shape::is_final() const { return types_ == 0 && later_count_ >= kValuesAfterMisfit; }

Status Shape::AddAny(const Cell& cell, const Notation& notation, Place place) {
  if (TellsNothing(cell, notation)) return Status::OK();
  if (types_ == 0) {
    ++later_count_;
    later_typed_count_ += Shape().TypesOf(cell, notation) != 0 ? 1 : 0;
    return Status::OK();
  }
  types_ &= TypesOf(cell, notation);
  if (types_ == kStated) types_ = 0;
  has_misfit_ = types_ == 0;
  if (++value_count_ == 1 || has_misfit_) example_ = FirstCodePoints(cell.text(), kExampleSize);
  if (types_ == 0 || !cell.is_nested()) return Status::OK();
  if (place.depth >= kMaxColumnDepth)
    return Error(ErrorKind::kUnsupported, "a new column nests at most {} deep", kMaxColumnDepth);
  if (cell.kind() == Cell::Kind::kObject) return AddMembers(cell, notation, place);
  Status status;
  Unescaped unescaped;
  JsonScanner(cell.text(), unescaped).ForEachElement([&](const Cell& element) {
    status = item(place).Add(element, notation, place.Inside());
    unescaped.clear();
    return status.ok();
  });
  return status;
}

uint32_t Shape::TypesOf(const Cell& cell, const Notation& notation) {
  const bool may_be_stated =
      !notation.time_formats.empty() && !cell.is_nested() && (types_ & (kMoments | kTime)) != 0;
  const uint32_t stated = may_be_stated ? TypesByPatterns(TrimCell(cell.text()), notation) : 0;
  if (stated == 0) return UsualTypesOf(cell, notation);
  // Should a later cell fit no pattern, the column may still be numbers.
  if (cell.kind() == Cell::Kind::kNumber) return stated | TypesOfJson(cell);
  return stated | (cell.is_csv() ? TypesOfNumber(TrimCell(cell.text())) : 0);
}

uint32_t Shape::UsualTypesOf(const Cell& cell, const Notation& notation) {
  if (!cell.is_csv() && cell.kind() != Cell::Kind::kString) return TypesOfJson(cell);
  const std::string_view text = TrimCell(cell.text());
  // What JSON has in quotes is no number or boolean, but there is no other way to write a time.
  if (cell.is_csv()) {
    if (const uint32_t types = (types_ & kNumbers) != 0 ? TypesOfNumber(text) : 0; types != 0)
      return types;
    if ((types_ & kBoolean) != 0 && IsTrueOrFalse(text)) return kBoolean;
  }
  return TypesOfMoment(text, notation);
}

// The types that a number in plain digits fits. Returns none if the text needs a closer look.
uint32_t Shape::TypesOfUsualNumber(std::string_view text) {
  const int scale = ScaleIfUsual(text);
  if (scale == 0) return kNumbers;
  if (scale < 0 || (scale == 3 && (types_ & (kPointNumbers << kCommaShift)) != 0)) return 0;
  ++evidence_.point_count;
  has_loose_number_ = true;
  return kDouble;
}

uint32_t Shape::TypesOfNumber(std::string_view text) {
  if (const uint32_t types = TypesOfUsualNumber(text); types != 0) return types;
  has_loose_number_ |= !ParseNumber<int64_t>(text) || text == "-0";
  if (ParseNonFinite(text)) return UnderBothMarks(kDouble);
  if (!IsOnlyANumber(text)) return 0;
  evidence_.AddNumber(text);
  return TypesOfPlain(PlainNumber(text, '.')) |
         (TypesOfPlain(PlainNumber(text, ',')) << kCommaShift);
}

uint32_t Shape::TypesOfMoment(std::string_view text, const Notation& notation) {
  const std::optional<Moment> moment = notation.ReadMoment(text, /*takes_epoch=*/false);
  if (!moment) {
    const uint32_t types = TypesOfTime(ParseTimeOfDay(text));
    return types != 0 && LooksLikeTimeOfDay(text) ? types : 0;
  }
  if ((moment->lacks_century && !notation.takes_short_years) || IsAllDigits(text)) return 0;
  evidence_.AddMoment(text, *moment);
  return TypesOfDate(*moment, notation);
}

Status Shape::AddMembers(const Cell& object, const Notation& notation, Place place) {
  Status status;
  Unescaped unescaped;
  size_t next = 0;
  JsonScanner(object.text(), unescaped).ForEachMember([&](std::string_view key, const Cell& value) {
    const bool is_next = next < fields_.size() && fields_[next].name == key;
    Shape& field = is_next ? fields_[next].shape : FieldNamed(key, place);
    if (place.depth > 0 || !notation.variant_columns.contains(key))
      status = field.Add(value, notation, place.Inside());
    if (status.ok()) status = LimitFields(place);
    ++next;
    unescaped.clear();
    return status.ok();
  });
  return status;
}

Status Shape::Add(Shape other, Place place) {
  if (types_ == 0) return Status::OK();
  types_ &= other.types_;
  if (types_ == kStated) types_ = 0;
  // Where each of the two has a type, but not the same, the other's first value is the misfit.
  has_misfit_ = types_ == 0 && (other.has_misfit_ || other.types_ != 0);
  if (!has_values() || has_misfit_) example_ = std::move(other.example_);
  value_count_ += other.value_count_;
  later_count_ = other.later_count_;
  later_typed_count_ = other.later_typed_count_;
  has_loose_number_ |= other.has_loose_number_;
  evidence_.Add(other.evidence_);
  if (types_ == 0) return Status::OK();
  if (!other.item_.empty())
    ARROW_RETURN_NOT_OK(item(place).Add(std::move(other.item_[0]), place.Inside()));
  return AddFields(std::move(other), place);
}

Status Shape::AddFields(Shape other) { return AddFields(std::move(other), {0, &memory_bytes_}); }

Status Shape::AddFields(Shape other, Place place) {
  for (Field& field : other.fields_)
    ARROW_RETURN_NOT_OK(FieldNamed(field.name, place).Add(std::move(field.shape), place.Inside()));
  return LimitFields(place);
}

Status Shape::LimitFields(Place place) {
  if (*place.memory_bytes > kMaxShapeBytes) return TooManyColumns();
  if (place.depth == 0) return fields_.size() > kMaxInputColumns ? TooManyColumns() : Status::OK();
  if (fields_.size() <= kMaxRowFields && item_.empty()) return Status::OK();
  positions_.clear();
  std::vector<Field> fields = std::exchange(fields_, {});
  for (const Field& field : fields)
    *place.memory_bytes -= MemoryOfField(field.name) + field.shape.MemoryInside();
  for (Field& field : fields)
    ARROW_RETURN_NOT_OK(item(place).Add(std::move(field.shape), place.Inside()));
  return Status::OK();
}

Shape& Shape::FieldNamed(std::string_view name, Place place) {
  auto position = positions_.find(name);
  if (position == positions_.end()) {
    position = positions_.emplace(name, fields_.size()).first;
    fields_.push_back({std::string(name), {}});
    *place.memory_bytes += MemoryOfField(name);
  }
  return fields_[position->second].shape;
}

Shape& Shape::item(Place place) {
  if (!item_.empty()) return item_[0];
  *place.memory_bytes += MemoryOfField("");
  return item_.emplace_back();
}

size_t Shape::MemoryInside() const {
  size_t bytes = 0;
  for (const Shape& shape : item_) bytes += MemoryOfField("") + shape.MemoryInside();
  for (const Field& field : fields_)
    bytes += MemoryOfField(field.name) + field.shape.MemoryInside();
  return bytes;
}

Evidence Shape::evidence() const {
  if (types_ == 0) return {};
  Evidence all = IsStated() ? Evidence() : evidence_;
  for (const Shape& shape : item_) all.Add(shape.evidence());
  for (const Field& field : fields_) all.Add(field.shape.evidence());
  return all;
}

Status Shape::Settle(const Notation& notation) {
  if (types_ == 0) return Status::OK();
  for (Shape& shape : item_) ARROW_RETURN_NOT_OK(shape.Settle(notation));
  for (Field& field : fields_)
    ARROW_RETURN_NOT_OK(Annotate(field.shape.Settle(notation), "column " + Quote(field.name)));
  if (!has_values()) return Status::OK();
  if (IsStated()) evidence_ = {};
  if (const std::string_view number = evidence_.AmbiguousNumber(notation); !number.empty())
    return Error(ErrorKind::kInvalidData, "{} {}", Quote(number), kAmbiguousNumber);
  if (!notation.date_order && !evidence_.ambiguous_date.empty())
    return Error(ErrorKind::kInvalidData, "{} {}", Quote(evidence_.ambiguous_date), kAmbiguousDate);

  types_ = (types_ & ~kNumbers) |
           ((types_ >> (notation.decimal_mark == ',' ? kCommaShift : 0)) & kPointNumbers);
  if ((evidence_.has_day_first && notation.date_order != DateOrder::kDayFirst) ||
      (evidence_.has_month_first && notation.date_order != DateOrder::kMonthFirst))
    types_ &= ~kMoments;
  evidence_ = {};
  return Status::OK();
}

DataType Shape::ToType() const {
  const DataType string = *DataType::Parse("STRING");
  if (types_ == kArray) return DataType::Array(item_.empty() ? string : item_[0].ToType());
  if (types_ == kObject && fields_.empty())
    return DataType::Map(string, item_.empty() ? string : item_[0].ToType());
  if (types_ == kObject) {
    std::vector<DataField> fields;
    fields.reserve(fields_.size());
    for (const Field& field : fields_) fields.push_back({field.name, field.shape.ToType()});
    return DataType::Row(std::move(fields));
  }
  const uint32_t types = IsStated() ? types_ & ~kNumbers : types_;
  const auto* best =
      std::ranges::find_if(kScalarTypes, [&](const auto& one) { return (types & one.first) != 0; });
  return *DataType::Parse(has_values() && best != kScalarTypes.end() ? best->second : "STRING");
}

bool Shape::IsStated() const {
  return (types_ & kStated) != 0 && (types_ & (kMoments | kTime)) != 0;
}

void Shape::RequireDistinctKeys() {
  if (has_loose_number_) types_ &= ~kNumbers;
}

std::optional<std::string> Shape::Misfit() const {
  constexpr int64_t kEnough = 2;
  const int64_t earlier_count = value_count_ - 1;
  const int64_t typed_count = earlier_count + later_typed_count_;
  const bool is_mostly_typed = typed_count > 1 + later_count_ - later_typed_count_;
  if (!has_misfit_ || (earlier_count < kEnough && !is_mostly_typed)) return std::nullopt;
  return Quote(example_);
}

}  // namespace headrace
