#include "encoding/partition_path.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "types/calendar.h"
#include "types/options.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

constexpr size_t kMaxDirectoryNameBytes = 255;

template <typename Float>
std::string ShortestText(Float value, std::chars_format format) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, format).ptr};
}

// Java's toString: the shortest digits, at least one of them after the point, and an exponent
// outside 0.001 to 10^7.
template <typename Float>
std::string JavaFloatText(Float value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  const auto with_point = [](const std::string& digits) {
    return digits.find('.') == std::string::npos ? digits + ".0" : digits;
  };
  if (value == 0 || (std::abs(value) >= static_cast<Float>(1e-3) && std::abs(value) < 1e7)) {
    return with_point(ShortestText(value, std::chars_format::fixed));
  }
  const auto parts = SplitText(ShortestText(value, std::chars_format::scientific), 'e');
  return Format("{}E{}", with_point(parts[0]), std::stoi(parts[1]));
}

// Before JDK 19, Java printed surplus digits for some numbers outside these bounds.
bool EveryJavaPrintsAlike(double value, TypeKind kind) {
  const double magnitude = std::abs(value);
  const double limit = kind == TypeKind::kFloat ? 0x1p24 : 0x1p53;
  return magnitude == 0 || !std::isfinite(magnitude) || (magnitude >= 1e-7 && magnitude <= limit);
}

bool HasFourDigitYear(const Value& value) {
  const bool has_year =
      std::holds_alternative<Date>(value) || std::holds_alternative<Timestamp>(value);
  return !has_year || value.ToString().find_first_of("+-") == 4;
}

// As LocalDateTime prints: seconds only if needed, and a fraction of 3, 6 or 9 digits.
std::string LegacyTimestampText(const Timestamp& timestamp) {
  const int64_t nanos = NanosOfDay(timestamp);
  int digits = 0;
  for (int64_t unit = 1'000'000'000; nanos % unit != 0; unit /= 1000) digits += 3;
  std::string time = IsoTime(nanos, digits);
  if (nanos % 60'000'000'000 == 0) time.resize(std::string_view("HH:mm").size());
  return IsoDate(DayOf(timestamp)) + "T" + time;
}

// A fraction of 1 to `precision` digits, which ends once the rest is zero.
std::string TimeText(const Time& time, int precision) {
  const std::string text = IsoTime(time.nanos_of_day, 1);
  return text.substr(0, std::string_view("HH:mm:ss").size() + (precision > 0 ? precision + 1 : 0));
}

std::string TextOf(const Value& value, const DataType& type, bool legacy) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* bytes = std::get_if<Bytes>(&value)) return bytes->data;
  if (const auto* number = std::get_if<double>(&value)) {
    return type.kind() == TypeKind::kFloat ? JavaFloatText(static_cast<float>(*number))
                                           : JavaFloatText(*number);
  }
  if (const auto* date = std::get_if<Date>(&value); date != nullptr && legacy) {
    return std::to_string(date->days_since_epoch);
  }
  if (const auto* time = std::get_if<Time>(&value)) {
    return legacy ? std::to_string(time->nanos_of_day / kNanosPerMilli)
                  : TimeText(*time, type.precision());
  }
  if (const auto* timestamp = std::get_if<Timestamp>(&value)) {
    if (legacy) return LegacyTimestampText(*timestamp);
    return IsoDate(DayOf(*timestamp)) + " " + IsoTime(NanosOfDay(*timestamp), type.precision());
  }
  return value.is_null() ? "" : value.ToString();
}

// What Character.isWhitespace accepts: no-break spaces are not among them.
bool IsJavaWhitespace(char32_t code) {
  return (code >= 0x09 && code <= 0x0D) || (code >= 0x1C && code <= 0x20) || code == 0x1680 ||
         (code >= 0x2000 && code <= 0x200A && code != 0x2007) || code == 0x2028 || code == 0x2029 ||
         code == 0x205F || code == 0x3000;
}

std::string Escape(std::string_view text) {
  constexpr std::string_view kSpecial = "\"#%'*/:=?\\{}[]^\x7F";
  std::string escaped;
  for (const char c : text) {
    if (static_cast<uint8_t>(c) < 0x20 || kSpecial.find(c) != std::string_view::npos) {
      escaped += Format("%{:02X}", static_cast<uint8_t>(c));
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace

Result<PartitionPaths> PartitionPaths::Make(const Schema& schema) {
  PartitionPaths paths;
  ARROW_ASSIGN_OR_RAISE(paths.key_,
                        KeyColumns::Find(schema.fields, schema.partition_keys, "partition key"));
  OptionReader reader(schema.options);
  paths.legacy_names_ = reader.Flag("partition.legacy-name");
  paths.default_name_ = reader.Text("partition.default-name");
  if (paths.default_name_.empty()) reader.Refuse("partition.default-name", "a name");
  ARROW_RETURN_NOT_OK(reader.status());
  return paths;
}

std::string PartitionPaths::NameOf(const DataField& field, const Value& value) const {
  const std::string text = TextOf(value, field.type, legacy_names_);
  const bool blank = std::ranges::all_of(DecodeUtf8(text), IsJavaWhitespace);
  return Escape(field.name) + "=" + Escape(blank ? default_name_ : text);
}

std::string PartitionPaths::DirectoryOf(const List& values) const {
  std::string directory;
  for (size_t i = 0; i < values.size(); ++i) directory += NameOf(key_.fields[i], values[i]) + "/";
  return directory;
}

Status PartitionPaths::CheckKeyIsWritable() const {
  for (const DataField& field : key_.fields) {
    const TypeKind kind = field.type.kind();
    if (legacy_names_ ? IsBinary(kind) : kind == TypeKind::kZonedTimestamp) {
      return Error(ErrorKind::kUnsupported,
                   "partition key {} of type {} needs 'partition.legacy-name' = '{}'; otherwise "
                   "its directory names depend on the JVM that reads them",
                   Quote(field.name), field.type.ToString(), !legacy_names_);
    }
  }
  return Status::OK();
}

Status PartitionPaths::CheckValuesAreWritable(const List& values) const {
  for (size_t i = 0; i < values.size(); ++i) {
    const DataField& field = key_.fields[i];
    const std::string name = NameOf(field, values[i]);
    const auto* number = std::get_if<double>(&values[i]);
    std::string_view fault;
    if (name.size() > kMaxDirectoryNameBytes) {
      fault = "it is too long";
    } else if (!IsUtf8(name)) {
      fault = "it is not UTF-8";
    } else if (number != nullptr && !EveryJavaPrintsAlike(*number, field.type.kind())) {
      fault = "Java versions differ in how they print a number of this size";
    } else if (!legacy_names_ && !HasFourDigitYear(values[i])) {
      fault = "Java misprints years outside 0 to 9999 unless 'partition.legacy-name' is true";
    } else {
      continue;
    }
    return Error(ErrorKind::kInvalidData, "column {}, value {} cannot name a partition: {}",
                 Quote(field.name), values[i].ToString(), fault);
  }
  return Status::OK();
}

}  // namespace headrace
