#include "ingest/stored/legacy_calendar.h"

#include <array>
#include <map>
#include <string>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/pod_vector.h"
#include "base/text.h"
#include "columns/leaves.h"
#include "format/avro/reader.h"
#include "format/orc/file_layout.h"
#include "format/parquet/int96.h"
#include "types/calendar.h"
#include "types/time_zone.h"

namespace headrace {
namespace {

using File = std::shared_ptr<arrow::io::RandomAccessFile>;
using Data = std::shared_ptr<arrow::ArrayData>;
using Marks = std::map<std::string, std::string>;
using Treatment = LegacyCalendar::Treatment;
using enum LegacyCalendar::Treatment;

constexpr const char* kSparkVersion = "org.apache.spark.version";

constexpr int64_t kFirstGregorianDay = -141'427;  // 1582-10-15.
constexpr int64_t kFirstDayOf1900 = -25'567;

// The day that has the year, month and day which `day` has in the Julian calendar. As in Spark, a
// 29th of February that the Gregorian calendar lacks is the 1st of March.
int64_t JulianToGregorian(int64_t day) {
  // Years are counted from March here, so that a leap day is the last of its year.
  constexpr int64_t kJulianMarchOfYear0 = -719'470;
  constexpr int64_t kGregorianMarchOfYear0 = -719'468;
  constexpr int64_t kDaysPerFourYears = 1461;
  const int64_t days = day - kJulianMarchOfYear0;
  const int64_t year = FloorDiv((4 * days) + 3, kDaysPerFourYears);
  const int64_t dropped_leap_days = FloorDiv(year, 100) - FloorDiv(year, 400);
  return kGregorianMarchOfYear0 + days - dropped_leap_days;
}

// Before 1900 Java's old classes give a zone today's offset, and all others its local mean time.
// Only in UTC is it certain what a time was shown as.
Treatment TreatmentInZone(std::string_view name) {
  const Result<TimeZone> zone = TimeZone::Named(name);
  return name == "Z" || (zone.ok() && zone->is_utc()) ? kConvert : kRefuseBefore1900;
}

// Parquet and Avro have the same marks. Spark's TIMESTAMP_NTZ is younger than the legacy calendar,
// and never in it.
LegacyCalendar CalendarOfMarks(const Marks& marks) {
  const auto mark = [&](const char* key) { return marks.contains(key) ? marks.at(key) : ""; };
  LegacyCalendar calendar;
  if (mark("writer.date.proleptic") == "false") calendar.dates = kConvert;
  if (mark("writer.proleptic") == "false") {
    calendar.dates = kConvert;
    calendar.zoned_timestamps = TreatmentInZone(mark("writer.time.zone"));
  }
  const std::vector<std::string> parts = SplitText(mark(kSparkVersion), '.');
  const std::optional<int> major = ParseNumber<int>(parts[0]);
  if (!major || parts.size() < 2) return calendar;
  const std::pair version(*major, ParseNumber<int>(parts[1]).value_or(0));
  const Treatment of_times = TreatmentInZone(mark("org.apache.spark.timeZone"));
  if (version < std::pair(3, 0) || marks.contains("org.apache.spark.legacyDateTime")) {
    calendar.dates = kConvert;
    calendar.zoned_timestamps = of_times;
  }
  if (version < std::pair(3, 1) || marks.contains("org.apache.spark.legacyINT96"))
    calendar.int96_timestamps = of_times;
  return calendar;
}

// Of the other programs that write INT96 through Java's library, some count Julian days and some
// Gregorian ones.
LegacyCalendar CalendarOfParquet(const File& file) {
  const auto metadata = parquet::ReadMetaData(file);
  const auto& entries = metadata->key_value_metadata();
  Marks marks;
  for (int64_t i = 0; entries && i < entries->size(); ++i)
    marks.emplace(entries->key(i), entries->value(i));
  LegacyCalendar calendar = CalendarOfMarks(marks);
  if (!marks.contains(kSparkVersion) && metadata->created_by().starts_with("parquet-mr"))
    calendar.int96_timestamps = kRefuse;
  calendar.int96_leaves = Int96Leaves(*metadata);
  return calendar;
}

// ORC has a mark of its own. Spark's files are true to it, but Java Paimon marks Gregorian days as
// Julian, and nothing tells its files from Hive's.
Result<LegacyCalendar> CalendarOfOrc(const File& input) {
  ARROW_ASSIGN_OR_RAISE(const OrcFile file, OrcFile::Open(input));
  LegacyCalendar calendar;
  if (!file.is_from_java() || file.stripes().empty()) return calendar;
  ARROW_ASSIGN_OR_RAISE(const OrcStripeFooter footer, file.ReadFooter(file.stripes()[0]));
  const bool is_from_spark = file.entries().contains(kSparkVersion);
  Treatment of_days = is_from_spark ? kConvert : kRefuse;
  if (file.calendar() == orc::kProlepticCalendar) of_days = kKeep;
  if (is_from_spark || file.calendar() == orc::kHybridCalendar) calendar.dates = of_days;
  calendar.unzoned_timestamps =
      TreatmentInZone(footer.time_zone) == kConvert ? of_days : kRefuseBefore1900;
  // Spark has only ORC's plain timestamps, which may have been read as instants.
  calendar.zoned_timestamps = is_from_spark ? calendar.unzoned_timestamps : of_days;
  return calendar;
}

template <typename Ticks>
Result<Data> ConvertValues(const Data& data, Treatment treatment, int64_t ticks_per_day) {
  if (treatment == kKeep) return data;
  const int64_t limit = treatment == kRefuseBefore1900 ? kFirstDayOf1900 : kFirstGregorianDay;
  const auto* stored = data->GetValues<Ticks>(1, 0);
  PodVector<Ticks> values;
  for (int64_t i = data->offset; i < data->offset + data->length; ++i) {
    const int64_t day = FloorDiv(stored[i], ticks_per_day);
    if (day >= limit || data->IsNull(i - data->offset)) continue;
    const Int128 ticks = stored[i] + (Int128{JulianToGregorian(day) - day} * ticks_per_day);
    if (treatment != kConvert || ticks != static_cast<Ticks>(ticks)) {
      return Error(ErrorKind::kInvalidData,
                   "a value on {} was written in Java's legacy calendar or time zones, and the "
                   "file does not tell what it stands for; export it again as text, or as Parquet "
                   "with Spark's rebase modes set to CORRECTED",
                   IsoDate(day));
    }
    if (values.empty()) values.Append(stored, data->offset + data->length);
    values[i] = static_cast<Ticks>(ticks);
  }
  if (values.empty()) return data;
  Data converted = data->Copy();
  converted->buffers[1] = values.Release();
  return converted;
}

Result<Data> ConvertLeaf(int number, const Data& leaf, const LegacyCalendar& calendar) {
  constexpr auto kTicksPerSecond = std::to_array<int64_t>({1, 1000, 1'000'000, 1'000'000'000});
  if (leaf->type->id() == arrow::Type::DATE32)
    return ConvertValues<int32_t>(leaf, calendar.dates, 1);
  if (leaf->type->id() != arrow::Type::TIMESTAMP) return leaf;
  const auto& type = static_cast<const arrow::TimestampType&>(*leaf->type);
  const Treatment by_type =
      type.timezone().empty() ? calendar.unzoned_timestamps : calendar.zoned_timestamps;
  return ConvertValues<int64_t>(
      leaf, calendar.int96_leaves.contains(number) ? calendar.int96_timestamps : by_type,
      86'400 * kTicksPerSecond[type.unit()]);
}

}  // namespace

Result<LegacyCalendar> LegacyCalendar::Of(std::string_view format, const File& file) {
  if (format == "orc") return CalendarOfOrc(file);
  if (format == "parquet") return CalendarOfParquet(file);
  if (format != "avro") return LegacyCalendar();
  ARROW_ASSIGN_OR_RAISE(const Marks marks, AvroHeaderEntries(file));
  return CalendarOfMarks(marks);
}

Result<BatchPtr> LegacyCalendar::ToGregorian(const BatchPtr& batch) const {
  if (dates == kKeep && zoned_timestamps == kKeep && unzoned_timestamps == kKeep &&
      (int96_timestamps == kKeep || int96_leaves.empty()))
    return batch;
  return ChangeLeaves(
      *batch, [this](int number, const Data& leaf) { return ConvertLeaf(number, leaf, *this); });
}

}  // namespace headrace
