#include "ingest/shape.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ingest/json_scanner.h"
#include "ingest/number_text.h"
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

uint32_t TypesOfPlain(const std::optional<std::string>& plain) {
  if (!plain) return 0;
  return (*plain != "-0" && ParseNumber<int64_t>(*plain) ? kBigInt : 0) |
         (SurvivesAsDouble(*plain) ? kDouble : 0);
}

// The size of the fraction, if `text` is at most 15 digits with an optional minus and point. Else
// -1.
int ScaleIfShort(std::string_view text) {
  const bool has_minus = text.starts_with('-');
  text.remove_prefix(has_minus ? 1 : 0);
  const size_t point = std::ranges::find_if_not(text, IsDigit) - text.begin();
  if (point == 0 || text.size() > 15 || (text[0] == '0' && point > 1)) return -1;
  if (point == text.size()) return has_minus && text == "0" ? -1 : 0;
  const std::string_view fraction = text.substr(point + 1);
  if (text[point] != '.' || fraction.empty() || !std::ranges::all_of(fraction, IsDigit)) return -1;
  return static_cast<int>(fraction.size());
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

Status Shape::Add(const Cell& cell, const Notation& notation, int depth) {
  if (types_ == 0 || cell.kind() == Cell::Kind::kNull) return Status::OK();
  const bool may_be_short = (types_ & kDouble) != 0 && cell.is_csv() && !notation.null_texts;
  const uint32_t types = may_be_short ? TypesOfShortNumber(cell.text()) : 0;
  if (types == 0) return AddAny(cell, notation, depth);
  types_ &= types;
  ++value_count_;
  return Status::OK();
}

Status Shape::AddAny(const Cell& cell, const Notation& notation, int depth) {
  const bool is_text = cell.is_csv() || cell.kind() == Cell::Kind::kString;
  // NaN is a value of a DOUBLE and a null of the others, so it tells nothing either.
  if (cell.is_csv() && notation.IsNullWord(TrimCell(cell.text()))) return Status::OK();
  types_ &= is_text ? TypesOfText(cell, notation) : TypesOfJson(cell);
  ++value_count_;
  if (types_ == 0) misfit_ = Quote(cell.text());
  if (types_ == 0 || !cell.is_nested()) return Status::OK();
  if (depth >= kMaxNestingDepth) return NestedTooDeep();
  if (cell.kind() == Cell::Kind::kObject) return AddMembers(cell, notation, depth);
  Status status;
  Unescaped unescaped;
  JsonScanner(cell.text(), unescaped).ForEachElement([&](const Cell& element) {
    if (status.ok()) status = item().Add(element, notation, depth + 1);
  });
  return status;
}

uint32_t Shape::TypesOfText(const Cell& cell, const Notation& notation) {
  const std::string_view text = TrimCell(cell.text());
  // What JSON has in quotes is no number or boolean, but there is no other way to write a time.
  if (cell.is_csv()) {
    if (const uint32_t types = (types_ & kNumbers) != 0 ? TypesOfNumber(text) : 0; types != 0)
      return types;
    if ((types_ & kBoolean) != 0 && IsTrueOrFalse(text)) return kBoolean;
  }
  return TypesOfMoment(text, notation);
}

// None if it takes a closer look.
uint32_t Shape::TypesOfShortNumber(std::string_view text) {
  const int scale = ScaleIfShort(text);
  if (scale == 0) return kNumbers;
  if (scale < 0 || (scale == 3 && (types_ & (kPointNumbers << kCommaShift)) != 0)) return 0;
  ++evidence_.point_count;
  return kDouble;
}

uint32_t Shape::TypesOfNumber(std::string_view text) {
  if (const uint32_t types = TypesOfShortNumber(text); types != 0) return types;
  if (ParseNonFinite(text)) return UnderBothMarks(kDouble);
  if (!IsOnlyANumber(text)) return 0;
  evidence_.AddNumber(text);
  return TypesOfPlain(PlainNumber(text, '.')) |
         (TypesOfPlain(PlainNumber(text, ',')) << kCommaShift);
}

uint32_t Shape::TypesOfMoment(std::string_view text, const Notation& notation) {
  const std::optional<Moment> moment = Moment::Parse(text);
  if (!moment) {
    // "12:30" may be a score or a duration.
    const std::optional<int64_t> nanos = text.size() >= 8 ? ParseTimeOfDay(text) : std::nullopt;
    return nanos && *nanos % kNanosPerMilli == 0 ? kTime : 0;
  }
  if ((moment->lacks_century && !notation.takes_short_years) || std::ranges::all_of(text, IsDigit))
    return 0;
  evidence_.AddMoment(text, *moment);
  const int32_t day = moment->day_first.value_or(moment->month_first.value_or(0));
  const uint32_t timestamps = (moment->Ticks(day, 1'000'000) ? kMicros : 0) |
                              (moment->Ticks(day, 1'000'000'000) ? kNanos : 0);
  if (moment->offset_seconds) return timestamps << kZoneShift;
  return timestamps | (moment->nanos_of_day ? 0 : kDate);
}

Status Shape::AddMembers(const Cell& object, const Notation& notation, int depth) {
  Status status;
  Unescaped unescaped;
  size_t next = 0;
  JsonScanner(object.text(), unescaped).ForEachMember([&](std::string_view key, const Cell& value) {
    if (!status.ok()) return;
    const bool is_next = next < fields_.size() && fields_[next].name == key;
    status = (is_next ? fields_[next].shape : FieldNamed(key)).Add(value, notation, depth + 1);
    status &= LimitFields(depth);
    ++next;
  });
  return status;
}

Status Shape::Add(Shape other, int depth) {
  if (types_ == 0) return Status::OK();
  types_ &= other.types_;
  value_count_ += other.value_count_;
  misfit_ = std::move(other.misfit_);
  evidence_.Add(other.evidence_);
  if (types_ == 0) return Status::OK();
  if (!other.item_.empty()) ARROW_RETURN_NOT_OK(item().Add(std::move(other.item_[0]), depth + 1));
  return AddFields(std::move(other), depth);
}

Status Shape::AddFields(Shape other, int depth) {
  for (Field& field : other.fields_)
    ARROW_RETURN_NOT_OK(FieldNamed(field.name).Add(std::move(field.shape), depth + 1));
  return LimitFields(depth);
}

Status Shape::LimitFields(int depth) {
  if (depth == 0 && fields_.size() > kMaxInputColumns)
    return Error(ErrorKind::kUnsupported, "there are more than {} columns", kMaxInputColumns);
  if (depth == 0 || (fields_.size() <= kMaxRowFields && item_.empty())) return Status::OK();
  positions_.clear();
  for (Field& field : std::exchange(fields_, {}))
    ARROW_RETURN_NOT_OK(item().Add(std::move(field.shape), depth + 1));
  return Status::OK();
}

Shape& Shape::FieldNamed(std::string_view name) {
  auto position = positions_.find(name);
  if (position == positions_.end()) {
    position = positions_.emplace(name, fields_.size()).first;
    fields_.push_back({std::string(name), {}});
  }
  return fields_[position->second].shape;
}

Shape& Shape::item() { return item_.empty() ? item_.emplace_back() : item_[0]; }

Evidence Shape::evidence() const {
  if (types_ == 0) return {};
  Evidence all = evidence_;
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
  const auto* best = std::ranges::find_if(
      kScalarTypes, [&](const auto& one) { return (types_ & one.first) != 0; });
  return *DataType::Parse(has_values() && best != kScalarTypes.end() ? best->second : "STRING");
}

std::optional<std::string> Shape::LateMisfit() const {
  constexpr int64_t kFits = 2;  // Before the misfit.
  return types_ == 0 && value_count_ > kFits ? misfit_ : std::nullopt;
}

}  // namespace headrace
