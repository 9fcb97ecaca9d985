#include "read/versions.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "columns/text/time_text.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

std::string InstantText(int64_t millis) { return Value(Timestamp{millis, 0, true}).ToString(); }

// Bisects the history, in which the snapshots that are `early` come first. One that expires
// meanwhile counts as early.
template <typename IsEarly>
Result<TimeSplit> SplitHistory(const TableContext& table, const IsEarly& is_early) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, table.store->SnapshotIds());
  TimeSplit split;
  for (size_t low = 0, high = ids.size(); low < high;) {
    const size_t middle = low + ((high - low - 1) / 2);
    ARROW_ASSIGN_OR_RAISE(std::optional<SnapshotFile> snapshot, FindSnapshot(table, ids[middle]));
    if (!snapshot || is_early(*snapshot)) {
      split.until = std::move(snapshot);
      low = middle + 1;
    } else {
      split.after = std::move(snapshot);
      high = middle;
    }
  }
  return split;
}

Status NoSnapshotUntil(const TableContext& table, int64_t millis, const TimeSplit& around) {
  const std::string earliest =
      around.after ? Format("; the earliest {}is snapshot {}, of {}",
                            around.after->id > 1 ? "that has not expired " : "", around.after->id,
                            InstantText(around.after->time_millis))
                   : "";
  return Error(ErrorKind::kSnapshotNotFound, "{} has no snapshot from {} or before{}", table.path,
               InstantText(millis), earliest);
}

// Watermarks never fall, and only the first snapshots may lack one.
Result<std::optional<SnapshotFile>> SnapshotFromWatermark(const TableContext& table,
                                                          int64_t watermark) {
  const auto is_below = [&](const SnapshotFile& snapshot) {
    return snapshot.watermark < watermark;
  };
  ARROW_ASSIGN_OR_RAISE(TimeSplit split, SplitHistory(table, is_below));
  if (split.after) return std::move(split.after);
  return Error(ErrorKind::kSnapshotNotFound, "{} has no snapshot with a watermark of {} or more",
               table.path, watermark);
}

// Where compactions are full by schedule, only those count. Java knows them by their identifiers.
Result<std::optional<SnapshotFile>> LastCompactionOf(const TableContext& table) {
  ARROW_ASSIGN_OR_RAISE(const CompactionOptions options, table.options.compaction);
  const int64_t period = options.commits_per_full_compaction.value_or(1);
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, table.store->SnapshotIds());
  for (const int64_t id : std::views::reverse(ids)) {
    ARROW_ASSIGN_OR_RAISE(std::optional<SnapshotFile> snapshot, FindSnapshot(table, id));
    if (snapshot && snapshot->is_compaction() &&
        (snapshot->commit_identifier % period == 0 ||
         snapshot->commit_identifier == std::numeric_limits<int64_t>::max()))
      return snapshot;
  }
  return table.LatestSnapshot();
}

}  // namespace

Result<std::optional<SnapshotFile>> SnapshotAt(const TableContext& table,
                                               const TableVersion& version) {
  if (const auto* id = std::get_if<int64_t>(&version)) return table.store->ReadSnapshot(*id);
  if (const auto* tag = std::get_if<std::string>(&version)) return table.store->ReadTag(*tag);
  if (const auto* from = std::get_if<FromWatermark>(&version))
    return SnapshotFromWatermark(table, from->watermark);
  if (std::holds_alternative<LastCompaction>(version)) return LastCompactionOf(table);
  if (const auto* name = std::get_if<VersionName>(&version)) {
    ARROW_ASSIGN_OR_RAISE(const TableVersion named, VersionNamed(table, *name));
    return SnapshotAt(table, named);
  }
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> millis, MillisOfVersion(table, version));
  if (!millis) return table.LatestSnapshot();
  ARROW_ASSIGN_OR_RAISE(TimeSplit around, SnapshotsAround(table, *millis));
  if (!around.until) return NoSnapshotUntil(table, *millis, around);
  return std::move(around.until);
}

Result<std::optional<SnapshotFile>> SnapshotOrNoneAt(const TableContext& table,
                                                     const TableVersion& version) {
  if (const auto* id = std::get_if<int64_t>(&version); id != nullptr && *id == 0)
    return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> millis, MillisOfVersion(table, version));
  if (!millis) return SnapshotAt(table, version);
  ARROW_ASSIGN_OR_RAISE(TimeSplit around, SnapshotsAround(table, *millis));
  if (!around.until && around.after && around.after->id > 1)
    return NoSnapshotUntil(table, *millis, around);
  return std::move(around.until);
}

Result<std::optional<SnapshotFile>> FindSnapshot(const TableContext& table, int64_t id) {
  if (id < 1) return std::nullopt;
  Result<SnapshotFile> snapshot = table.store->ReadSnapshot(id);
  if (!snapshot.ok() && KindOf(snapshot.status()) == ErrorKind::kSnapshotNotFound)
    return std::nullopt;
  return snapshot;
}

Status CheckHistoryGoesOnFrom(const TableContext& table, const SnapshotFile& snapshot) {
  ARROW_ASSIGN_OR_RAISE(const auto stored, FindSnapshot(table, snapshot.id));
  bool goes_on = !stored || SnapshotRef::Of(snapshot).Names(*stored);
  if (!stored) {
    ARROW_ASSIGN_OR_RAISE(const auto next, FindSnapshot(table, snapshot.id + 1));
    ARROW_ASSIGN_OR_RAISE(goes_on, next ? StartsFromFilesOf(table, *next, snapshot) : true);
  }
  if (goes_on) return Status::OK();
  return Error(ErrorKind::kInvalidState,
               "{}: snapshot {} was rolled back, so the later ones do not tell what has changed "
               "since; compare the two states instead",
               table.path, snapshot.id);
}

Result<TableVersion> VersionNamed(const TableContext& table, const VersionName& name) {
  constexpr std::string_view kWatermarkPrefix = "watermark-";
  const std::string_view text = name.text;
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> tags, table.store->TagNames());
  if (std::ranges::count(tags, text) > 0) return TableVersion(name.text);
  const bool is_watermark = text.starts_with(kWatermarkPrefix);
  const auto number = ParseNumber<int64_t>(text.substr(is_watermark ? kWatermarkPrefix.size() : 0));
  if (number) return is_watermark ? TableVersion(FromWatermark{*number}) : TableVersion(*number);
  return Error(ErrorKind::kTagNotFound, "{} is neither a tag of {} nor a snapshot id", Quote(text),
               table.path);
}

Result<TimeSplit> SnapshotsAround(const TableContext& table, int64_t time_millis) {
  return SplitHistory(
      table, [&](const SnapshotFile& snapshot) { return snapshot.time_millis <= time_millis; });
}

Result<Timestamp> TimeOfText(std::string_view text) {
  constexpr int64_t kMillisPerSecond = 1000;
  constexpr int64_t kNanosInAMilli = 1'000'000;
  if (const auto millis = ParseNumber<int64_t>(text)) return Timestamp{*millis, 0, /*zoned=*/true};
  std::optional<Moment> moment = Moment::Parse(Trim(text));
  if (const auto day = moment && !moment->lacks_century ? moment->Day({}) : std::nullopt) {
    moment->nanos_of_day = moment->nanos_of_day.value_or(0) / kNanosInAMilli * kNanosInAMilli;
    if (const std::optional<int64_t> millis = moment->Ticks(*day, kMillisPerSecond))
      return Timestamp{*millis, 0, moment->offset_seconds.has_value()};
  }
  return Error(ErrorKind::kInvalidArgument,
               "{} is no time such as '2026-01-02 03:04:05', nor milliseconds since 1970",
               Quote(text));
}

Result<int64_t> MillisOf(const TableContext& table, const Timestamp& time) {
  if (time.zoned) return time.millis_since_epoch;
  ARROW_ASSIGN_OR_RAISE(const TimeZone zone, table.options.zones.JvmZone());
  const int64_t fraction = ((time.millis_since_epoch % 1000) + 1000) % 1000;
  return (zone.InstantOf((time.millis_since_epoch - fraction) / 1000) * 1000) + fraction;
}

Result<std::optional<int64_t>> MillisOfVersion(const TableContext& table,
                                               const TableVersion& version) {
  if (const auto* time = std::get_if<Timestamp>(&version)) return MillisOf(table, *time);
  const auto* given = std::get_if<TimeInText>(&version);
  if (given == nullptr) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(const Timestamp time, TimeOfText(given->text));
  return MillisOf(table, time);
}

}  // namespace headrace
